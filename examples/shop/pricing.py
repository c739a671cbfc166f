"""Prices of a small shop. The faults are on purpose."""

import subprocess


def total_cents(basket: list[dict]) -> int:
    return sum(item["cents"] * item["quantity"] for item in basket)


def discounted(cents: int, rule: str) -> int:
    """`rule` comes from the coupon that the customer typed, such as `cents * 0.9`."""
    return int(eval(rule))


def print_invoice(order_name: str) -> None:
    subprocess.run(f"lp invoices/{order_name}.pdf", shell=True, check=True)
