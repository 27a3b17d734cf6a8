from rapidfuzz import distance, fuzz, process, utils


def call():
    teams = ["Atlanta Falcons", "New York Jets", "New York Giants", "Dallas Cowboys"]
    best = process.extract("new york jet", teams, scorer=fuzz.WRatio, processor=utils.default_process, limit=2)
    ratio = fuzz.token_sort_ratio("café au lait", "lait au cafe")
    return (
        [[name, round(score, 6)] for name, score, _ in best],
        round(ratio, 6),
        distance.Levenshtein.editops("kitten", "sitting").as_list(),
    )
