import pytest
from eth_account import Account

from peerbench_chain import RevertError
from peerbench_chain.chain import abi, contracts
from peerbench_chain.chain.client import creation_code
from peerbench_chain.chain.compiler import bundled, compile_file
from peerbench_chain.lab import luck
from peerbench_chain.lab.stage import OFFICES
from peerbench_chain.protocol import credentials
from peerbench_chain.protocol.messages import NOBODY, Call
from peerbench_chain.protocol.vocabulary import Offence, Phase, Role, Verdict
from tests.support.hand import (
    ARBITER,
    FIXTURES,
    GOVERNOR,
    KEEPER,
    PROVIDER,
    SALT,
    STAKE,
    STRANGER,
    Hand,
    refusal,
    rule_named,
)

REGISTRAR = OFFICES["registrar"]


def credential(hand, key, identity=SALT, role=Role.VALIDATOR, signer=REGISTRAR):
    return credentials.issue(signer, hand.deployment, key.address, identity, role, "name")


def leave(hand, key):
    hand.send(key, "Ledger", "request_exit")
    hand.send(key, "Ledger", "complete_exit")


def test_a_credential_is_standard_eip_712():
    hand = Hand(0)
    domain = {"name": "peerbench-chain", "version": "1", "chainId": hand.engine.chain_id}
    domain["verifyingContract"] = hand.deployment.addresses["Ledger"]
    kinds = {"account": "address", "identity": "bytes32", "role": "uint256", "name": "string"}
    types = {"Credential": [{"name": name, "type": kind} for name, kind in kinds.items()]}
    message = {"account": STRANGER.address, "identity": SALT, "role": 1, "name": "name"}
    assert (
        credential(hand, STRANGER).signature
        == Account.sign_typed_data(REGISTRAR.secret, domain, types, message).signature
    )


def test_only_the_registrars_credential_for_this_account_role_and_deployment_registers():
    hand = Hand(0)
    good = credential(hand, STRANGER)
    elsewhere = hand.deployment._replace(chain_id=1)
    for bad in (
        credential(hand, STRANGER, signer=KEEPER),
        credential(hand, KEEPER),
        credential(hand, STRANGER, role=Role.PROVIDER)._replace(role=Role.VALIDATOR),
        credentials.issue(REGISTRAR, elsewhere, STRANGER.address, SALT, Role.VALIDATOR, "name"),
        good._replace(name="another"),
        good._replace(signature=good.signature[:64]),
        good._replace(signature=bytes(65)),
    ):
        with refusal("ledger: bad credential"):
            hand.do(STRANGER, bad.registration(1))
    with refusal("ledger: no stake"):
        hand.do(STRANGER, good.registration(0))
    with refusal("ledger: empty identity"):
        hand.do(STRANGER, credential(hand, STRANGER, bytes(32)).registration(1))
    hand.do(STRANGER, good.registration(1))
    assert hand.call("Ledger", "role_of", STRANGER.address) == Role.VALIDATOR


def test_a_ledger_without_a_registrar_cannot_be_deployed():
    with refusal("ledger: no registrar"):
        Hand(0).client.create(STRANGER, creation_code("Ledger", (NOBODY, NOBODY, NOBODY, [])))


def test_an_identity_has_one_address_and_one_role_and_an_address_one_identity():
    hand = Hand(0)
    hand.do(STRANGER, credential(hand, STRANGER).registration(1))
    with refusal("ledger: identity in use"):
        hand.do(KEEPER, credential(hand, KEEPER).registration(1))
    leave(hand, STRANGER)
    with refusal("ledger: identity has another role"):
        hand.do(KEEPER, credential(hand, KEEPER, role=Role.PROVIDER).registration())
    with refusal("ledger: address has another identity"):
        hand.do(STRANGER, credential(hand, STRANGER, b"x" * 32).registration(1))
    hand.do(KEEPER, credential(hand, KEEPER).registration(1))
    assert [hand.call("Ledger", "role_of", key.address) for key in (STRANGER, KEEPER)] == [0, Role.VALIDATOR]


def test_leaving_and_coming_back_under_a_new_address_resets_nothing():
    hand = Hand(2)
    cheat, fresh = hand.keys[0], luck.key_of("fresh")
    hand.play_to(Phase.AUDIT)
    hand.relay(0)
    hand.settle()
    leave(hand, cheat)
    hand.engine.fund(fresh.address)
    hand.do(fresh, hand.stage.registration(fresh, Role.VALIDATOR, cheat.address, STAKE))
    assert hand.history.ledger.validators[fresh.address].quality_reputation == 35 * 10**16
    assert hand.call("Ledger", "record_of", fresh.address)["voided_sets"] == 1


def test_an_ejected_identity_can_take_its_stake_but_never_sit_or_return():
    hand = Hand(1, rule_named("everything"))
    (key,) = hand.keys
    hand.play_to(Phase.AUDIT)
    hand.relay(0)
    hand.settle()
    assert hand.history.ledger.validators[key.address].suspended_until[0] == 101
    hand.send(key, "Ledger", "top_up", value=STAKE)
    hand.play_to(Phase.COMMIT)
    with refusal("ledger: ejected"):
        hand.commit(key)
    leave(hand, key)
    assert hand.credit(key) == STAKE
    with refusal("ledger: identity was ejected"):
        hand.register(key)


def test_a_suspension_lasts_exactly_its_rounds(tmp_path):
    source = (
        (FIXTURES / "everything.vy")
        .read_text()
        .replace("suspend_rounds=most, eject=True", "suspend_rounds=1, eject=False")
    )
    (tmp_path / "suspend.vy").write_text(source.replace("amount=c.stake", "amount=0"))
    hand = Hand(1, rule_named(str(tmp_path / "suspend.vy")))
    hand.play_to(Phase.AUDIT)
    hand.relay(0)
    hand.settle()
    hand.play_to(Phase.COMMIT)
    with refusal("ledger: suspended"):
        hand.commit(hand.keys[0])
    hand.settle()
    assert hand.play_to(Phase.EVALUATE)


def test_a_seat_needs_the_least_stake_and_no_pending_exit():
    hand = Hand(2, min_stake=10.5)
    poor, leaving = hand.keys
    hand.play_to(Phase.COMMIT)
    hand.send(poor, "Ledger", "top_up", value=STAKE // 20 - 1)
    with refusal("ledger: stake too low"):
        hand.commit(poor)
    hand.send(poor, "Ledger", "top_up", value=1)
    hand.commit(poor)
    hand.refused("ledger: no exit requested", leaving, "Ledger", "complete_exit")
    hand.send(leaving, "Ledger", "request_exit")
    hand.refused("ledger: exit already requested", leaving, "Ledger", "request_exit")
    with refusal("ledger: exit pending"):
        hand.commit(leaving)


def test_asking_to_exit_before_a_last_second_claim_changes_no_penalty():
    left = []
    for runs in (False, True):
        hand = Hand()
        sheet = hand.play_to_claims()[0]
        if runs:
            hand.send(sheet.key, "Ledger", "request_exit")
            hand.refused("ledger: still seated", sheet.key, "Ledger", "complete_exit")
        hand.engine.set_time(hand.round.starts[Phase.VOTE] - 1)
        hand.vote((hand.claim(STRANGER, sheet.id), [Verdict.UPHELD] * 3))
        hand.settle()
        left.append(hand.stake(sheet.key))
    assert left == [STAKE * 3 // 4] * 2


def test_a_late_top_up_changes_no_weight_draw_or_penalty():
    outcomes = []
    for late in (0, 1000 * STAKE):
        hand = Hand()
        sheets = hand.play_to(Phase.AUDIT)
        hand.send(hand.keys[0], "Ledger", "top_up", value=late)
        hand.relay(0)
        hand.settle()
        outcomes.append((hand.round.ring, [sheet.record.sample for sheet in sheets], hand.history.ledger.movements))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("refuses", [True, False])
def test_a_payee_that_refuses_ether_or_calls_back_harms_only_itself(refuses):
    hand, artifact = Hand(), compile_file(FIXTURES / "grabber.vy")
    constructor, forward = (
        next(one for one in artifact.abi if one.get("name", one["type"]) == name) for name in ("constructor", "forward")
    )
    arguments = abi.struct(constructor["inputs"]).encode((hand.deployment.addresses["Ledger"], refuses))
    grabber = hand.client.create(ARBITER, artifact.bytecode + arguments)

    def through_grabber(call):
        data = abi.Function(forward).calldata((hand.deployment.addresses[call.contract], contracts.calldata(call)))
        hand.history.extend(hand.client._transact(STRANGER, grabber, data, call.value, 10**7, None))

    sheet = hand.play_to_claims()[0]
    bond = hand.round.terms["claim_bond"]
    through_grabber(Call("Claims", "file_claim", (sheet.id, Offence.LEAKED, 0, b"", SALT), bond))
    hand.settle()
    if refuses:
        with pytest.raises(RevertError):
            through_grabber(Call("Ledger", "withdraw"))
    else:
        through_grabber(Call("Ledger", "withdraw"))
    assert (hand.engine.balance(grabber), hand.call("Ledger", "credits", grabber)) == (
        (0, bond) if refuses else (bond, 0)
    )
    for key in hand.keys:
        leave(hand, key)
        hand.send(key, "Ledger", "withdraw")
    hand.assert_conserved()


def test_a_single_wei_of_credit_can_be_withdrawn():
    hand = Hand(0)
    hand.do(STRANGER, credential(hand, STRANGER).registration(1))
    leave(hand, STRANGER)
    assert hand.send(STRANGER, "Ledger", "withdraw")[0].args["amount"] == 1


# Each function that only one office may call, with the reason that anyone else is given.
RESERVED = {
    "Ledger": dict.fromkeys(("engage", "release", "set_reputation", "slash", "deposit", "pay"), "ledger: not a clerk")
    | {"withdraw_treasury": "ledger: not the treasurer"},
    "Charter": dict.fromkeys(
        ("set_governor", "set_arbiter", "set_rule", "set_terms", "set_stream"), "charter: not the governor"
    )
    | {"list_model": "charter: not a provider"},
    "Court": dict.fromkeys(("open_docket", "file", "settle_next"), "court: not a clerk"),
    "Exam": {"close_round": "exam: not the settlement"},
    "CritiqueGame": {"open_game": "critique: not the governor", "close_leg": "critique: not the settlement"},
}
# These are tried from strangers in test_transcripts.py, or check the sender's own standing, or are for anyone.
OTHERS = {
    *("register_validator", "register_provider", "top_up", "request_exit", "complete_exit", "withdraw", "join"),
    *("enter", "commit_set", "commit_answers", "open_audit", "publish", "seal_ballot", "open_ballot"),
    *("seal_votes", "open_votes", "appeal", "rule", "file_claim", "prove_repeats"),
    *("commit_question", "ask", "seal_answer", "open_key", "open_answer", "reply"),
    *("open_round", "open_leg", "relay_pulse", "settle"),
}


def blank(part):
    kind = part["type"]
    if kind.endswith("]"):
        inner, _, length = kind[:-1].rpartition("[")
        return [blank(part | {"type": inner})] * int(length or 0)
    simple = {"address": NOBODY, "string": "", "bytes": b"", "bytes32": SALT}
    return [blank(one) for one in part["components"]] if kind == "tuple" else simple.get(kind, 0)


@pytest.mark.parametrize("contract", contracts.CORE)
def test_every_reserved_function_refuses_every_other_role(contract):
    hand = Hand(1)
    changing = [
        one
        for one in bundled(contract).abi
        if one["type"] == "function" and one["stateMutability"] not in ("view", "pure")
    ]
    assert {one["name"] for one in changing} - OTHERS == set(RESERVED.get(contract, ()))
    for function in (one for one in changing if one["name"] not in OTHERS):
        reason = RESERVED[contract][function["name"]]
        holder = (
            PROVIDER if "provider" in reason else GOVERNOR if "governor" in reason or "treasurer" in reason else None
        )
        for key in (key for key in (*OFFICES.values(), *hand.keys) if key not in (holder, OFFICES["deployer"])):
            hand.refused(reason, key, contract, function["name"], *map(blank, function["inputs"]))


@pytest.mark.parametrize("key", [STRANGER, PROVIDER])
def test_only_a_validator_has_a_stake_to_move(key):
    hand = Hand(0)
    hand.refused("ledger: top-up by a stranger", key, "Ledger", "top_up", value=1)
    hand.refused("ledger: exit by a stranger", key, "Ledger", "request_exit")
    hand.refused("ledger: nothing to withdraw", key, "Ledger", "withdraw")
