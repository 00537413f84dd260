import gc
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import inspect, text

from designer.db import temp_sql_db


def test_an_engines_connections_share_one_database_that_no_other_engine_sees():
    engine = temp_sql_db(pool_size=2)

    def run(statement):
        with engine.begin() as connection:
            result = connection.execute(text(statement))
            return result.scalar() if result.returns_rows else None

    run("create table notes (n)")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, ["insert into notes values (1)"] * 20))
    engine.dispose()
    gc.collect()
    assert run("select count(*) from notes") == 20
    assert inspect(temp_sql_db()).get_table_names() == []
