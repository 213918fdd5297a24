"""Who plays the critique game: simulated, recorded and real models, and a person as arbiter."""
