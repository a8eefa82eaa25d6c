"""A run has one champion, and one identity."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import neatscope
from neatscope import NeatscopeError
from neatscope.engines.engine import Engine
from neatscope.runs import database, launch, reviews
from neatscope.runs.champion import Finalist, Referee
from neatscope.runs.control import leave_request
from neatscope.runs.reviews import CLOSING, PROVISIONAL, SCHEDULED, VERIFY, Review, UnseenScore
from neatscope.runs.runner import advance
from neatscope.tasks.score import Score
from support import METHODS, ROOT, SMALL, build, champion, cli, cli_json, write_config

EACH = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
PUMP = build(6, 3, {(-6, 2): 5.0, (-6, 0): -5.0})  # swings Acrobot up
IDLE = build(6, 3, {}, {1: 1.0})


def finalist(genome, network, stored_reward):
    return Finalist(genome, network, Score(stored_reward, None, 1), (0.0, 0.0))


def test_the_rule_chooses_on_unseen_episodes_and_scores_on_others():
    with Engine(neatscope.find_task("acrobot")) as engine:
        referee = Referee(engine)
        review = referee.choose(
            [finalist(1, IDLE, 0.0), finalist(2, PUMP, -499.0), finalist(3, PUMP, 0.0)], CLOSING, 7, 9
        )
        unseen = referee.score(PUMP)
        assert referee.choose([finalist(2, PUMP, 0.0)], CLOSING, 7, 9, least_episodes=150).choice_episodes == 150
    assert (review.genome, review.choice_episodes) == (2, 100)  # Luck does not count, and a tie goes to the first.
    assert review.choice_reward == neatscope.score(PUMP, "acrobot", range(2**20, 2**20 + 100)).returns.mean()
    assert unseen.score.reward == neatscope.score(PUMP, "acrobot", range(100)).returns.mean() != review.choice_reward


@pytest.mark.parametrize(
    ("present", "new", "finalists", "winner"),
    [
        ((VERIFY, 100, -80), (SCHEDULED, 100, -90), [2], 1),  # The runner never saw verify's choice, which is better.
        ((VERIFY, 100, -80), (SCHEDULED, 100, -70), [2], 2),
        ((VERIFY, 500, -80), (SCHEDULED, 100, -70), [2], 1),  # thinner
        ((SCHEDULED, 100, -80), (VERIFY, 100, -90), [2], 1),
        ((VERIFY, 100, -80), (SCHEDULED, 100, -90), [1, 2], 2),  # It took part, and lost.
        ((CLOSING, 100, -80), (PROVISIONAL, 0, None), [], 1),
        ((PROVISIONAL, 0, None), (SCHEDULED, 100, -500), [2], 2),
    ],
)
def test_reviews_held_side_by_side(tmp_path, present, new, finalists, winner):
    database.create(path := tmp_path / "run.db", {})
    with database.transaction(path, write=True) as connection:
        for genome, (kind, episodes, reward), seen in ((1, present, []), (2, new, finalists)):
            reviews.store_review(connection, Review(kind, 0, 0, genome, Score(0, 0, 1), (0, 0), reward, episodes), seen)
        assert reviews.last_review(connection).genome == winner


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        (("compiled", 100), ("gymnasium", 2), 0),
        (("compiled", 100), ("gymnasium", 20), 1),
        (("gymnasium", 20), ("compiled", 100), 0),
        (("gymnasium", 100), ("gymnasium", 99), 0),
        (("gymnasium", 100), ("gymnasium", 100), 1),
    ],
)
def test_a_thin_score_never_replaces_a_better_one(tmp_path, first, second, kept):
    database.create(path := tmp_path / "run.db", {})
    with database.transaction(path, write=True) as connection:
        for reward, (engine, episodes) in enumerate((first, second)):
            reviews.store_score(connection, 1, "held-out", UnseenScore(Score(reward, 1.0, episodes), engine, 0))
        assert reviews.read_score(connection, 1, "held-out").score.reward == kept


@EACH
def test_every_interface_names_the_same_genome_and_score(method):
    run = neatscope.run("lander", **method, **SMALL, generations=12, out="one")
    verified = neatscope.verify(run, episodes=4, champion_episodes=20)
    best, status = run.best(), cli_json("status", "one")["best"]
    cli("export", "one", "--best", "--out", "best.json")
    exported = json.loads(Path("best.json").read_text())["metadata"]["origin"]
    page = neatscope.write_report("one")
    (reported,) = csv.DictReader(page.with_name("runs.csv").read_text().splitlines())
    assert {
        (best.id, best.held_out.reward),
        (verified.champion["genome"], verified.best),
        (status["genome"], status["held_out"]["reward"]),
        (exported["genome"], exported["held_out"]["reward"]),
        (int(reported["genome"]), float(reported["held_out"])),
    } == {(best.id, neatscope.score(best, seeds=range(4, 24), engine="gymnasium").tally().reward)}
    assert str(best.held_out) in cli("list").stdout


@EACH
def test_a_resume_changes_the_champion_only_by_a_new_review(method):
    run = neatscope.run("lander", **method, **SMALL, generations=10)
    neatscope.verify(run, episodes=4, champion_episodes=20)
    verified = champion(run.path)
    assert champion(neatscope.resume(run, generations=10).path) == verified

    lease = launch.reopen(run.path, {"generations": 10**9})  # and stopped at its first save
    advance(lease, lambda: leave_request(run.path, "stop"))
    stopped = run.status()
    assert stopped.state == "stopped"
    assert run.reviews()[-1].kind == SCHEDULED or champion(run.path) == verified

    neatscope.resume(run, generations=stopped.generation + 1)
    before, after = next(one for one in run.reviews() if one.kind == VERIFY), run.reviews()[-1]
    assert after.choice_reward >= before.choice_reward  # The verified champion defended its title.


def test_a_thin_verification_leaves_the_champion_and_the_map_their_scores():
    run = neatscope.run("lander", search="paper", generations=60, **SMALL)
    assert run.best().held_out.episodes == 100
    first = neatscope.verify(run, episodes=1, champion_episodes=1)
    assert (first.champion["episodes"], first.reference["episodes"]) == (100, 1)
    full = neatscope.verify(run, episodes=8, champion_episodes=20)
    rewards, thin = run.verified_rewards(), neatscope.verify(run, episodes=8, champion_episodes=2)
    neatscope.verify(run, episodes=1, champion_episodes=20, engine="compiled")
    assert (thin.champion, run.verified_rewards(), run.verification()["episodes"]) == (full.champion, rewards, 8)


def test_the_paper_s_search_does_not_crown_its_luckiest_elite():
    run = neatscope.run("lander", search="paper", generations=150, **SMALL)
    luckiest, best = run.leader(150), run.best()
    assert luckiest.reward == max(elite.reward for elite in run.elites().values())
    assert best.held_out.reward > neatscope.score(luckiest).returns.mean()


def test_a_stored_run_has_the_better_of_its_two_champions():
    best = neatscope.Run(ROOT / "sessions" / "examples" / "paper-lander.db").best()
    assert (round(best.held_out.reward), best.held_out_engine) == (288, "gymnasium")


def test_a_drift_control_s_champion_is_not_selected():
    run = neatscope.run("acrobot", method="neat", drift=True, generations=8, **SMALL)
    neatscope.verify(run, episodes=2, champion_episodes=2)
    assert run.best().id == run.leader(8).id


def test_a_run_s_identity():
    def tiny(task="acrobot", **settings):
        return neatscope.run(task, **{"method": "neat", "population": 4, "episodes": 1, "generations": 1} | settings)

    plain = tiny(seed=1)
    alike = [tiny("Acrobot", method="NEAT", seed=2, generations=2, workers=1), tiny("Acrobot-v1", grid="20x20")]
    assert {run.fingerprint for run in alike} == {plain.fingerprint}
    assert len({plain.id, *(run.id for run in alike)}) == 3
    assert neatscope.Run(shutil.copy(plain.path, "copy.db")).id == plain.id

    first, same, other = (
        tiny(neat_config=write_config(f"{name}.cfg", conn_add_prob=chance))
        for name, chance in (("first", "0.5"), ("same", ".50"), ("other", "0.1"))
    )
    assert first.fingerprint == same.fingerprint != other.fingerprint
    calm, stated, windy = (tiny("lander", env_args=args) for args in ({}, {"gravity": -10}, {"enable_wind": True}))
    assert calm.fingerprint == stated.fingerprint != windy.fingerprint
    assert calm.task.name == windy.task.name
    assert tiny(x_range=(0, 10)).fingerprint != plain.fingerprint != tiny(start_from=plain).fingerprint


@pytest.mark.parametrize(
    "change",
    [{"seed": 10}, {"grid": "5x5"}, {"task": "walker"}, {"axes": "neurons,connections"}, {"method": "map-elites"}],
)
def test_what_decides_a_run_cannot_be_changed_by_a_resume(stored, change):
    before = (stored / "neat.db").read_bytes()
    with pytest.raises(NeatscopeError, match=f"{next(iter(change))} decides a run"):
        neatscope.resume("neat", generations=99, **change)
    assert (stored / "neat.db").read_bytes() == before
