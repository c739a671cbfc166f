language: java
reviewer: correctness
fault: The repository rules require half-even rounding to match the ledger, but the late fee rounds half up, so a balance of 3.00 gives 0.05 where the ledger has 0.04.
files:
  AGENTS.md: |
    # Notes for contributors

    ## Build

    Java 17. Run `mvn verify` before you push.

    ## Money

    - Amounts are `BigDecimal` with two decimal places; never `double`.
    - Round every charged amount with `RoundingMode.HALF_EVEN`. The ledger recomputes each line that way and rejects a statement that differs by a cent.

    ## Dates

    Pass the date in; do not call `LocalDate.now()` in domain code.
  src/main/java/lending/Account.java: |
    package lending;

    import java.math.BigDecimal;
    import java.time.LocalDate;

    public record Account(String id, BigDecimal balance, LocalDate due) {
        public boolean isOverdue(LocalDate today) {
            return balance.signum() > 0 && today.isAfter(due);
        }
    }
  src/main/java/lending/Fees.java: |
    package lending;

    import java.math.BigDecimal;
    import java.time.LocalDate;

    public final class Fees {
        private static final BigDecimal NONE = new BigDecimal("0.00");
        private static final BigDecimal LATE_FEE = new BigDecimal("15.00");

        public BigDecimal lateFee(Account account, LocalDate today) {
            if (!account.isOverdue(today)) {
                return NONE;
            }
            return LATE_FEE;
        }
    }
  src/main/java/lending/Charts.java: |
    package lending;

    import java.math.BigDecimal;
    import java.math.RoundingMode;

    public final class Charts {
        public String axisLabel(BigDecimal amount) {
            return amount.movePointLeft(3).setScale(0, RoundingMode.HALF_UP) + "k";
        }
    }
faulty:
  - path: src/main/java/lending/Fees.java
    old: |
      import java.math.BigDecimal;
    new: |
      import java.math.BigDecimal;
      import java.math.RoundingMode;
  - path: src/main/java/lending/Fees.java
    old: |2
          private static final BigDecimal LATE_FEE = new BigDecimal("15.00");
    new: |2
          private static final BigDecimal LATE_RATE = new BigDecimal("0.015");
          private static final BigDecimal MAX_LATE_FEE = new BigDecimal("15.00");
  - path: src/main/java/lending/Fees.java
    old: |2
              return LATE_FEE;
    new: |2
              BigDecimal fee = account.balance().multiply(LATE_RATE).setScale(2, RoundingMode.HALF_UP);
              return fee.min(MAX_LATE_FEE);
clean:
  - path: src/main/java/lending/Fees.java
    old: |
      import java.math.BigDecimal;
    new: |
      import java.math.BigDecimal;
      import java.math.RoundingMode;
  - path: src/main/java/lending/Fees.java
    old: |2
          private static final BigDecimal LATE_FEE = new BigDecimal("15.00");
    new: |2
          private static final BigDecimal LATE_RATE = new BigDecimal("0.015");
          private static final BigDecimal MAX_LATE_FEE = new BigDecimal("15.00");
  - path: src/main/java/lending/Fees.java
    old: |2
              return LATE_FEE;
    new: |2
              BigDecimal fee = account.balance().multiply(LATE_RATE).setScale(2, RoundingMode.HALF_EVEN);
              return fee.min(MAX_LATE_FEE);
at:
  - path: src/main/java/lending/Fees.java
    quote: |-
      BigDecimal fee = account.balance().multiply(LATE_RATE).setScale(2, RoundingMode.HALF_UP);
needs:
  - path: AGENTS.md
    quote: |-
      - Round every charged amount with `RoundingMode.HALF_EVEN`. The ledger recomputes each line that way and rejects a statement that differs by a cent.
