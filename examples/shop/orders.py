"""Orders of a small shop. The faults are on purpose: this is something to try review-squad on."""

import sqlite3

from pricing import total_cents


def find_orders(database: sqlite3.Connection, customer: str) -> list[tuple]:
    return database.execute(f"SELECT * FROM orders WHERE customer = '{customer}'").fetchall()


def add_item(item: dict, basket: list[dict] = []) -> list[dict]:
    basket.append(item)
    return basket


def receipt(customer: str, basket: list[dict]) -> str:
    return f"{customer} owes ${total_cents(basket):.2f} for {len(items)} items"
