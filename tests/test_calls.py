"""A call is declared once, and its declaration reaches Python, REST and the command."""

import inspect
import pydoc

import pytest

from graphmem import InputError, Memory
from graphmem.calls import ROLES, arguments_of
from graphmem.cli.app import commands
from graphmem.serve.routes import router

PART_OF_ANOTHER_COMMAND = {"add_many", "info", "pending"}


def test_every_call_has_a_route_and_a_command_with_its_arguments():
    routes, built = {route.name for route in router.routes}, commands().commands
    built = built | {"add-document": built["add"]}  # With --document.
    for method in ROLES:
        name, declared = method.__name__, set(arguments_of(method))
        assert declared == set(inspect.signature(method).parameters) - {"self", "progress"}
        assert name in routes
        if name not in PART_OF_ANOTHER_COMMAND:
            command = built[name.replace("_", "-")]
            assert declared - {"messages"} <= {parameter.name for parameter in command.params}


def test_help_shows_every_argument_with_its_description():
    shown = pydoc.plain(pydoc.render_doc(Memory.remember))
    for name, argument in arguments_of(Memory.remember).items():
        assert f"{name}: " in shown
        assert argument.about.description in shown


@pytest.mark.parametrize(
    "bad",
    [
        {"subject": 3},
        {"predicate": " "},
        {"value": ["a"]},
        {"kind": "gossip"},
        {"valid_to": "soon"},
        {"confidence": 2},
        {"importance": None},
        {"alternatives": 3},
        {"checks": [{"question": "Why?"}]},
        {"visibility": "public"},
        {"metadata": {"a": [[1]]}},
        {"key": ""},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_a_bad_argument_is_named_and_nothing_is_written(memory, bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}"):
        memory.remember("Ana votes.", **bad)
    assert memory.log() == []


def test_a_positional_argument_is_checked_and_a_wrong_call_is_a_type_error(memory):
    with pytest.raises(InputError, match=r"^into"):
        memory.merge("Ana", "")
    with pytest.raises(TypeError, match="positional"):
        memory.snapshot("one", "two")
    with pytest.raises(TypeError, match="subjct"):
        memory.remember("Ana votes.", subjct="Ana")


def test_an_operator_can_see_the_state_of_the_store(memory):
    assert memory.info().revision == 0
    assert memory.space not in memory.spaces()
    memory.remember("Ana votes.")
    assert memory.info().revision == 1
    assert memory.space in memory.spaces()
    assert memory.missing_indexes() == []
    assert memory.chat_model() is None
    assert memory.run_cypher("UNWIND $all AS n RETURN n", {"all": [1, 2]}, limit=1) == [{"n": 1}]


def test_pending_lists_the_sessions_that_the_actor_may_read(memory):
    ana, ben = (memory.in_space(memory.space, actor=name) for name in ("ana", "ben"))
    ana.add("I live in Oslo.", session_id="s1", visibility="private", wait=False)
    assert (ana.pending(), ben.pending()) == (["s1"], [])
    ana.flush()
    assert ana.pending() == []
