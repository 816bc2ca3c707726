"""One module a language, named as in `project.languages`. It joins a front end to engines.

A pipeline offers a function for each verb that applies to it:

    def check(path: str, options: Options, budget: Budget) -> Result
    def explore(path: str, options: Options, budget: Budget) -> Result

Either may raise `Rejected` or `GaveUp`. The caller fills in `file` and `stats.seconds`.
"""
