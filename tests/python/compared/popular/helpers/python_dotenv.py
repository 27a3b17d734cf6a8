import os
import tempfile

from dotenv import dotenv_values, load_dotenv, set_key


def call():
    with tempfile.TemporaryDirectory() as directory:
        with open(f"{directory}/.env", "w") as file:
            file.write('export SHOP=café # a name\nLINK="https://${SHOP}/\\n"\nEMPTY\n')
        set_key(f"{directory}/.env", "ADDED", "it's")
        return load_dotenv(f"{directory}/.env"), os.environ["LINK"], dotenv_values(f"{directory}/.env")
