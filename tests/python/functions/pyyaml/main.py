import yaml


def main():
    document = yaml.safe_load("base: &b {when: 2024-01-02, é: [1, 2.5, ~]}\nuse: {<<: *b, on: yes}")
    return yaml.safe_dump(document, allow_unicode=True)
