"""The task `trait`: a model that predicts a label from a phone's emoji.

The built-in model reads the three feature groups of Chen et al. (2018). Shares are raised to the power 0.25 and scaled
to length 1, so that using an emoji at all counts for nearly as much as using it often. Seven more inputs spread the
rate over a logarithmic scale, which a small cohort does without.

1. The emoji's scores are the mean of most inputs, and 4% of the budget buys the rest. The inputs are centred on that
   mean, once it is denoised.
2. The same mean scales each input. One that is rarer than the noise is turned down, and so is a very common one, which
   would use up the clip norm. A small cohort also learns one weight for each of Unicode's groups, for hearts and for
   faces.
3. Every trainer is in every round, with the same weight. The server adds momentum, and goes further the less noise
   there is. The model is the mean of the last rounds.

One set of constants serves every cohort. They were chosen on Congress, on two labels derived from the forum and on
synthetic phones, at ε from 1 to 4. In one visit, the model is a linear discriminant on the classes' mean scores, shrunk
by empirical Bayes.

A user's module is trained in coordinates that the server chooses by trying it on invented inputs: each parameter is its
start plus a gain times what is learned, and a matrix that takes the inputs learns with its bias as one layer on ((z -
centre) * scale, 0.1). If its starting weights saturate a unit or scatter the logits, 3% more finds whether they
predict, and if not, its first matrix is turned down. So a module that was trained before goes on from where it was.

Evaluators took no part in training, so they can spend as much again. Accuracy comes from a confusion matrix, and the
AUC from a histogram of scores, whose interval allows for any order within a bin. With two classes, both are read from
one table that is fitted to both releases.
"""
