import tempfile
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

UPGRADE = "op.create_table('users', sa.Column('id', sa.Integer, primary_key=True))"


def call():
    with tempfile.TemporaryDirectory() as directory:
        command.init(Config(f"{directory}/alembic.ini"), f"{directory}/migrations")
        config, url = Config(f"{directory}/alembic.ini"), f"sqlite:///{directory}/shop.db"
        config.set_main_option("sqlalchemy.url", url)
        script = Path(command.revision(config, "Add users", rev_id="r1").path)
        script.write_text(script.read_text().replace("    pass", f"    {UPGRADE}", 1))
        command.upgrade(config, "head")
        wanted = sa.MetaData()
        sa.Table("users", wanted, sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
        with sa.create_engine(url).connect() as connection:
            context = MigrationContext.configure(connection)
            return context.get_current_revision(), compare_metadata(context, wanted)
