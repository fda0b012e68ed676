"""The task `stats`: population statistics from private sums, each with an interval that holds.

The budget. A run first buys the emoji's scores, once for all tasks, and they show which emoji are worth asking about.
The picked analyses then share the rest by weight; in a small cohort the rate, the shares, the pairs and the time line
first take what they need. The release that is furthest from being of use is dropped until all are, and each gets the
classes, groups and detail that it can support. All classes and groups share one release. Most phones stay far inside a
bound that was set for the most extreme history, so the search for telling emoji and the weighted time line ride in that
room at no cost. In one visit nothing can follow from an answer, so queries name the emoji that Unicode ranks highest.

Intervals. No figure is clipped, since a query's clip norm is a bound that no history can pass; `weighted_use` is the
exception, and is defined by its weights. A ratio takes both its parts from one release, with Fieller's interval, and
everyone, the classes and the groups come from one least-squares fit. A small cohort's rate has a longer upper end,
since a few people near 1 could hide in the noise; its lower end and its tests rest on rates up to a `cap` of about 30%.
The variance between people rides in the same release, and for pairs it is an upper bound. A share that could be
anywhere in half of its range is unknown.

Tests. An emoji that an earlier release or Unicode's ranking shows to be common gets an easier test, at the cost of the
others. Tests between classes and over time count sampling error, and their lists are empty unless the whole list passes
at 2%.

Pairs. Two kinds of emoji in one message are a pair, unless it has over 20 kinds. Vectors factorise the positive PMI in
48 dimensions at most. Winter is December to February.

Time. Without a declared period, two small releases find the years and then the months in which enough phones wrote.
Each emoji's line gets the shape that fits best: straight, a peak of one to three months, or a step. A small cohort
finds these on a weighted line and measures them on the plain one, so an interval can hold zero.
"""
