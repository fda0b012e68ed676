"""An empirical lower bound on ε, from what the server of a real run sees of canary phones.

The nodes, ledgers, clipping, masks, noise and accounting are those of a real run, in the worst case that the claim
covers: four of five helpers are there, the canaries' node is alone in the sum, and the attacker takes its own noise
out. The server spends the whole budget in six rounds, by role or on everyone, and then asks for more until the nodes
refuse. Each attack guesses which canaries have data, with a threshold that is fixed in advance. The tests plant these
faults, and see them caught:

    all canaries             too little noise; accounting or a ledger that allows too much
    oversized canaries       no clipping, or clipping of each part by itself
    alternating canaries     noise that is reused between rounds
    one node's messages      missing masks
    a server that cheats     a helper that counts a seed twice, or answers again with new noise
    a helper's view          a server that adds no noise of its own
    the tests of size        projections with too little noise
    two runs compared        noise that is the same in every run
    each role, asked twice   a phone that answers for both roles, or is not charged for a release of everyone
    words                    words that reach a run whose plan does not announce them

An attack's mistakes bound its error rates (Clopper-Pearson), those bound the μ of Gaussian DP, and that gives ε with
none of the product's accounting code. The attacks share the risk of 5%.
"""
