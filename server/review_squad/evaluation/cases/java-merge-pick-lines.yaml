language: java
reviewer: correctness
fault: Sku does not override equals or hashCode and each line parses its own, so two lines for the same product stay separate entries in the pick list.
files:
  src/main/java/depot/Sku.java: |
    package depot;

    import java.util.Locale;

    public final class Sku {
        private final String code;

        private Sku(String code) {
            this.code = code;
        }

        public static Sku parse(String text) {
            return new Sku(text.strip().toUpperCase(Locale.ROOT));
        }

        public String code() {
            return code;
        }
    }
  src/main/java/depot/OrderLine.java: |
    package depot;

    public record OrderLine(Sku sku, int quantity) {
        public static OrderLine parse(String row) {
            String[] cells = row.split(",");
            return new OrderLine(Sku.parse(cells[0]), Integer.parseInt(cells[1].strip()));
        }
    }
  src/main/java/depot/supplier/Sku.java: |
    package depot.supplier;

    public record Sku(String supplier, String code) {
        public String reference() {
            return supplier + "/" + code;
        }
    }
  src/main/java/depot/PickList.java: |
    package depot;

    import java.util.ArrayList;
    import java.util.List;

    public final class PickList {
        public List<String> render(List<OrderLine> lines) {
            List<String> rows = new ArrayList<>();
            for (OrderLine line : lines) {
                rows.add(line.quantity() + " x " + line.sku().code());
            }
            return rows;
        }
    }
faulty:
  - path: src/main/java/depot/PickList.java
    old: |
      import java.util.List;
    new: |
      import java.util.LinkedHashMap;
      import java.util.List;
      import java.util.Map;
  - path: src/main/java/depot/PickList.java
    old: |2
              List<String> rows = new ArrayList<>();
              for (OrderLine line : lines) {
                  rows.add(line.quantity() + " x " + line.sku().code());
              }
    new: |2
              Map<Sku, Integer> totals = new LinkedHashMap<>();
              for (OrderLine line : lines) {
                  totals.merge(line.sku(), line.quantity(), Integer::sum);
              }
              List<String> rows = new ArrayList<>();
              totals.forEach((sku, quantity) -> rows.add(quantity + " x " + sku.code()));
clean:
  - path: src/main/java/depot/PickList.java
    old: |
      import java.util.List;
    new: |
      import java.util.LinkedHashMap;
      import java.util.List;
      import java.util.Map;
  - path: src/main/java/depot/PickList.java
    old: |2
              List<String> rows = new ArrayList<>();
              for (OrderLine line : lines) {
                  rows.add(line.quantity() + " x " + line.sku().code());
              }
    new: |2
              Map<String, Integer> totals = new LinkedHashMap<>();
              for (OrderLine line : lines) {
                  totals.merge(line.sku().code(), line.quantity(), Integer::sum);
              }
              List<String> rows = new ArrayList<>();
              totals.forEach((code, quantity) -> rows.add(quantity + " x " + code));
at:
  - path: src/main/java/depot/PickList.java
    quote: |-
      Map<Sku, Integer> totals = new LinkedHashMap<>();
  - path: src/main/java/depot/PickList.java
    quote: |-
      totals.merge(line.sku(), line.quantity(), Integer::sum);
needs:
  - path: src/main/java/depot/Sku.java
    quote: |-
      public final class Sku {
  - path: src/main/java/depot/Sku.java
    quote: |-
      return new Sku(text.strip().toUpperCase(Locale.ROOT));
