"""The task `suggest`: a model of the next emoji, for the keyboard.

A quarter of the budget buys the emoji in use, 34% the population's tables and 41% the network's training. The tables
are counted once, which costs far less privacy than learning them over many rounds, and are read by empirical Bayes. A
phone trains on 12 to 96 positions spread over its last 1,024 emoji. The interval of the scores covers the noise, and
not the sampling of a person's emoji.
"""
