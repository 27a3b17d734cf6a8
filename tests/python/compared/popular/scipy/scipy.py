from scipy import optimize, stats


def call():
    fitted = optimize.minimize_scalar(lambda x: (x - 2) ** 2).x
    return round(float(fitted), 6), round(float(stats.ttest_ind([1, 2, 3, 4], [3, 4, 5, 7]).pvalue), 9)
