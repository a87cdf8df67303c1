"""Define every technical term that the pages use, in a plain sentence or two."""

GLOSSARY: dict[str, str] = {
    "ensemble": "A group of classifiers that answer together, by voting.",
    "member": "One classifier in an ensemble. Members are numbered from 0, as they were trained.",
    "bagging": (
        "Training each member on its own random resample of the training rows, "
        "so that the members make different mistakes."
    ),
    "random forest": "Bagging in which each branch of a tree may use only a few random features.",
    "extra trees": "Trees that branch on a few random features, cutting them at random values.",
    "adaboost": (
        "Trains members in turn, each concentrating on the rows that those before it got wrong. "
        "Its vote is weighted."
    ),
    "pruning": "Keeping some members of a trained ensemble and dropping the rest.",
    "pruning ratio": "The share of the members that are kept: 30 of 100 is a ratio of 30%.",
    "training rows": "The rows that the members learn from.",
    "pruning rows": (
        "The rows on which a method judges the members and chooses which to keep. "
        "Because they made the choice, the error on them is too low."
    ),
    "test rows": (
        "Rows that train nothing and choose nothing. "
        "The error on them estimates the error on new data."
    ),
    "test error": "The share of the test rows that a classifier gets wrong.",
    "split": "One random division of the rows into training, pruning and test rows.",
    "seed": (
        "The number that fixes every random choice. "
        "The same seed gives the same split and the same members."
    ),
    "diversity": "How much the members differ in their answers, and so in their mistakes.",
    "kappa": (
        "How much two members agree beyond chance: "
        "1 if their labels always match, 0 if they match as often as chance would have it."
    ),
    "right/wrong kappa": (
        "Kappa that asks only whether two members are right on the same rows, "
        "whichever labels they give."
    ),
    "kappa-error diagram": (
        "A point for each pair of members: their kappa across, their mean error up. "
        "Pairs that are both diverse and accurate lie at the lower left."
    ),
    "roulette wheel": (
        "A way to draw pairs of members at random, "
        "each with a chance in proportion to the product of its two weights."
    ),
    "spins": (
        "The number of draws from the roulette wheel. "
        "A pair that comes up more often is drawn larger."
    ),
    "weight": "How much a member's vote counts. In a plain vote all weights are equal.",
    "sparse": "Mostly zeros. Sparse weights prune, because a member with weight 0 has no vote.",
    "vote margin": (
        "On one row, the true class's share of the vote minus the largest share of any other. "
        "Above 0 the ensemble is right, and below 0 it is wrong."
    ),
    "fair baseline": (
        "An unpruned ensemble trained on the training and pruning rows together, "
        "so that it has used as many rows as the pruned one."
    ),
    "standard deviation": "How far values typically lie from their mean.",
    "percentage point": "The unit of a difference between percentages: 25% to 22% is 3 points.",
    "objective": (
        "What EigCons, SDP and exact search minimise: the kept members' errors on the pruning "
        "rows, plus the errors that they share."
    ),
    "relaxation": (
        "An easier problem made by loosening a rule: here, letting a member be partly kept. "
        "Its answer is then rounded to a real choice of members."
    ),
    "eigcons": (
        "A pruning method that seeks members that err seldom, and on different rows. "
        "Its relaxation lets a member's score be any number."
    ),
    "sdp": (
        "Semidefinite programming: a slower and tighter relaxation of EigCons's problem, "
        "whose scores stay between 0 and 1."
    ),
    "lower bound": (
        "A value that no choice of members can go below. "
        "A choice that comes close to it is close to the best."
    ),
    "balanced error": (
        "The error within each class, averaged over the classes, "
        "so that a rare class counts as much as a common one."
    ),
    "macro f1": (
        "Each class's F1 score (the harmonic mean of its precision and recall), "
        "averaged over the classes. Higher is better."
    ),
    "hard vote": "Each member names one class, and the class named most often wins.",
    "soft vote": "The members' probabilities are averaged, as in scikit-learn's forests.",
    "refit": (
        "Keeping a few trees, and changing their leaves and splits "
        "until their mean probabilities are close to the whole forest's."
    ),
    "retraining": (
        "Training a small forest from the labels, with no help from the large one. It may have as "
        "many leaves as the refit, and cross-validation decides how many trees share them."
    ),
    "log loss": (
        "The mean of −log(the probability given to the true class). "
        "It punishes confident mistakes most."
    ),
    "brier score": "The mean squared distance from the probabilities to the truth, from 0 to 2.",
    "auc": (
        "The chance that a row of a class gets a higher probability for it than another row does, "
        "averaged over the classes. 1 is perfect, and 0.5 is guessing."
    ),
    "average precision": (
        "How pure the rows are that a model ranks highest for a class: the rarer of two, or the "
        "mean over more. 1 is perfect, and guessing gives the class's share of the rows."
    ),
}

# The terms that figures explain on hover. A term must come before any shorter term inside it.
IN_FIGURES = {
    **{term: GLOSSARY[term] for term in ("kappa-error diagram", "kappa", "spins", "fair baseline")},
    "roulette-wheel": GLOSSARY["roulette wheel"],
}
