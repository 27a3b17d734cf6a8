from flask import request


def main() -> str:
    return f"Hello, {request.args.get('name', 'world')}!\n"
