import sqlparse

SCRIPT = "select a, count(*) from t join u on t.id = u.id where b in (1, 'x;y') group by a; -- note\ndelete from t;"


def call():
    kinds = [statement.get_type() for statement in sqlparse.parse(SCRIPT)]
    return sqlparse.format(SCRIPT, reindent=True, keyword_case="upper", strip_comments=True), kinds
