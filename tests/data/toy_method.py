"""A search method that lives outside the package."""

import neatscope


class GuessingOptions(neatscope.MethodOptions):
    guesses: int = 8


class Guessing(neatscope.Method):
    """Tries new random genomes in each generation."""

    label = "guessing"
    Options = GuessingOptions

    def ask(self, workers):
        keys = range(self.evaluations, self.evaluations + self.options.guesses)
        self.guesses = [self.first_individual(key) for key in keys]
        return [
            neatscope.Trial(guess.network, self.seeds.take(guess.id * self.episodes, self.episodes))
            for guess in self.guesses
        ]

    def tell(self, results):
        tallies = [episodes.tally() for episodes in results]
        rewards = self.count_work(tallies)
        for guess, tally in zip(self.guesses, tallies, strict=True):
            if candidate := self.judge(guess, tally):
                self.archive.add(candidate)
        return self.close_generation(self.finalists()[0], rewards)
