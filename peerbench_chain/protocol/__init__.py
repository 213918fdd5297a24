"""Internal. Pure definitions: units, parameters, events, commitments, Merkle trees and draws."""
