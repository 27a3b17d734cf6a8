from sklearn.linear_model import LogisticRegression


def call():
    return LogisticRegression().fit([[0], [1], [4], [5]], ["low", "low", "high", "high"]).predict([[1], [6]]).tolist()
