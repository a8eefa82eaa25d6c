"""The tuned search's own settings. docs/methods.md explains its parts."""

from pydantic import Field

from neatscope.search.method import MethodOptions


class TunedOptions(MethodOptions):
    # Emitters. Each runs CMA-ES on the weights of one wiring. A sigma is relative to the size of those weights.
    emitters: int = Field(8, ge=0, le=100, description="how many run at once")
    climbers: int = Field(2, ge=0, le=100, description="how many of them seek reward alone; the rest steer to a cell")
    most_tuned: int = Field(200, ge=2, le=1000, description="weights that one emitter tunes; CMA's cost is its cube")
    least_progress: float = Field(0.005, ge=0, description="the rise, in ranges of reward, that counts as progress")
    progress_smoothing: float = Field(0.15, gt=0, le=1, description="the weight of the newest generation in its level")

    first_scale: float = Field(0.1, gt=0, description="shrinks random weights, which would saturate every output")
    first_sigma: float = Field(0.2, gt=0, description="of the emitters that begin on random genomes")
    first_samples: int = Field(24, ge=4, le=1000, description="their samples in a generation")
    first_patience: int = Field(100, ge=1, description="the generations that they may go without progress")
    cull_every: int = Field(35, ge=1, description="generations between two removals of the weakest of them")

    climbing_sigma: float = Field(0.1, gt=0, description="of an emitter that climbs from the top of the map")
    climbing_samples: int = Field(32, ge=4, le=1000, description="its samples in a generation")
    climbing_patience: int = Field(150, ge=1, description="the generations that it may go without progress")
    repeat_every: int = Field(120, ge=1, description="generations after which its samples get more episodes")
    most_repeats: int = Field(4, ge=1, le=100, description="the most that their episodes are multiplied by")

    steering_sigma: float = Field(0.08, gt=0, description="of an emitter that steers to a cell")
    steering_samples: int = Field(20, ge=4, le=1000, description="its samples in a generation")
    steering_patience: int = Field(10, ge=1, description="the generations that it may go without progress")
    steering_cost: float = Field(1.0, ge=0, description="its penalty, in ranges of reward, for being a map away")
    goals_considered: int = Field(12, ge=1, le=1000, description="random cells, of which it takes the most promising")
    expected_loss: float = Field(0.5, ge=0, description="in ranges of reward, for moving across the whole map")
    rewiring_tries: int = Field(
        24, ge=0, le=1000, description="edits that are tried, to bring a wiring nearer its cell"
    )
    rewiring_size: int = Field(6, ge=1, le=1000, description="the most changes in one such edit")

    # Variation.
    edits: int = Field(24, ge=0, le=20_000, description="children in a generation that are pruned or grown")
    edit_size: int = Field(40, ge=1, le=1000, description="the most changes in one of them")
    blends: int = Field(12, ge=0, le=20_000, description="children in a generation whose weights blend two elites'")

    # Racing. Episodes are counted in multiples of the setting `episodes`.
    entrants: int = Field(10, ge=1, le=1000, description="children in a generation that go on to race for a cell")
    first_round: int = Field(4, ge=1, le=1000, description="an entrant's episodes")
    longest_round: int = Field(32, ge=1, le=1000, description="the most in a later round; each doubles the total")
    proven: int = Field(16, ge=1, description="the episodes that it needs to take a cell")
    longest_race: int = Field(256, ge=1, description="the episodes after which it gives up")
    reevaluations: int = Field(6, ge=0, le=1000, description="elites in a generation that play again")
    reevaluation_round: int = Field(8, ge=1, le=1000, description="their episodes")
    leaders: int = Field(3, ge=0, le=1000, description="the best elites, which play again sooner")
    leader_urgency: float = Field(4.0, ge=1, description="how much more their errors count")
    caution: float = Field(1.5, ge=0, description="standard errors that are taken off a mean, to compete with")
    prior_deviation: float = Field(0.2, ge=0, description="the spread, in ranges of reward, that is assumed at first")
    prior_episodes: int = Field(2, ge=1, description="how many episodes that assumption is worth")
