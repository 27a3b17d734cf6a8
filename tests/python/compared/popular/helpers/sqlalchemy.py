from datetime import date

from sqlalchemy import ForeignKey, create_engine, func, select
from sqlalchemy.dialects import postgresql
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    day: Mapped[date]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))


class User(Base):
    __tablename__ = "users"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    orders: Mapped[list[Order]] = relationship()


def call():
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    query = select(User.name, func.count(), func.max(Order.day)).join(User.orders).group_by(User.name)
    with Session(engine) as session:
        session.add(User(name="zoë", orders=[Order(day=date(2026, 1, day)) for day in (2, 3)]))
        session.commit()
        return session.execute(query).all(), str(query.compile(dialect=postgresql.dialect()))
