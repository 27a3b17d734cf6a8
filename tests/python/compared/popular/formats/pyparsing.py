import pyparsing as pp


def call():
    operand = pp.common.number | pp.common.identifier
    levels = [
        ("-", 1, pp.OpAssoc.RIGHT),
        (pp.one_of("* /"), 2, pp.OpAssoc.LEFT),
        (pp.one_of("+ -"), 2, pp.OpAssoc.LEFT),
    ]
    expression = pp.infix_notation(operand, levels)
    try:
        expression.parse_string("1 + (2", parse_all=True)
    except pp.ParseException as error:
        refusal = str(error)
    return expression.parse_string("1.5 + -x * (2 - (y / 3))").as_list(), refusal
