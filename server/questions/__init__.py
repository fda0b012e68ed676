"""Tasks that each ask one question of the user's own.

A question is one release, with the layout of `common.moments`, so a cell's count, mean and spread come from the same
phones. A cell is known where its count clears 4 σ, and has Fieller's interval. A quantile is found among 1,024 steps,
and its interval holds each step at which the noisy count so far could pass that share.

A comparison takes the means as the noise left them, even past a bound. A planned change also releases how the same
people's values in both periods go together; one that was not planned assumes the worst. A question with an `error` goes
first, and buys up to three releases. A forecast assumes that 85% of the phones have a value.
"""
