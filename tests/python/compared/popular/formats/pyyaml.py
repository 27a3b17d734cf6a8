import yaml

DOCUMENT = "base: &base {day: 2026-01-02, on: yes, n: 0x1f}\nshop:\n  <<: *base\n  text: >\n    café\n    au lait\n"


def call():
    try:
        yaml.safe_load("a: [1\nb: 2")
    except yaml.YAMLError as error:
        refusal = str(error)
    loaded = yaml.safe_load(DOCUMENT)
    return loaded, yaml.safe_dump(loaded, allow_unicode=True, sort_keys=False), refusal
