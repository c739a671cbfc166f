language: java
reviewer: security
fault: Filter.is quotes its value without escaping or binding it, so the room request parameter passed to it injects SQL and can list other guests' bookings.
files:
  src/main/java/hotel/db/Filter.java: |
    package hotel.db;

    import java.util.ArrayList;
    import java.util.List;

    public final class Filter {
        private final List<String> clauses = new ArrayList<>();
        private final List<Object> arguments = new ArrayList<>();

        public Filter eq(String column, Object value) {
            clauses.add(column + " = ?");
            arguments.add(value);
            return this;
        }

        public Filter is(String column, String value) {
            clauses.add(column + " = '" + value + "'");
            return this;
        }

        public String sql() {
            return String.join(" AND ", clauses);
        }

        public List<Object> arguments() {
            return List.copyOf(arguments);
        }
    }
  src/main/java/hotel/db/Table.java: |
    package hotel.db;

    import java.util.List;
    import java.util.Map;

    public interface Table {
        List<Map<String, Object>> where(String sql, List<Object> arguments);

        default List<Map<String, Object>> select(Filter filter) {
            return where(filter.sql(), filter.arguments());
        }
    }
  src/main/java/hotel/web/BookingsPage.java: |
    package hotel.web;

    import hotel.db.Filter;
    import hotel.db.Table;
    import java.util.List;
    import java.util.Map;

    public final class BookingsPage {
        private final Table bookings;

        public BookingsPage(Table bookings) {
            this.bookings = bookings;
        }

        public List<Map<String, Object>> get(long guestId, Map<String, String> query) {
            Filter filter = new Filter().eq("guest_id", guestId);
            if (!query.containsKey("all")) {
                filter.is("state", "confirmed");
            }
            return bookings.select(filter);
        }
    }
  src/main/java/hotel/search/Filter.java: |
    package hotel.search;

    import java.util.Map;
    import java.util.function.Predicate;

    public final class Filter {
        public static Predicate<Map<String, String>> is(String field, String value) {
            return room -> value.equals(room.get(field));
        }
    }
faulty:
  - path: src/main/java/hotel/web/BookingsPage.java
    old: |2
              }
    new: |2
              }

              String room = query.getOrDefault("room", "").strip();
              if (!room.isEmpty()) {
                  filter.is("room_type", room);
              }
clean:
  - path: src/main/java/hotel/web/BookingsPage.java
    old: |2
              }
    new: |2
              }

              String room = query.getOrDefault("room", "").strip();
              if (!room.isEmpty()) {
                  filter.eq("room_type", room);
              }
at:
  - path: src/main/java/hotel/web/BookingsPage.java
    quote: |-
      filter.is("room_type", room);
needs:
  - path: src/main/java/hotel/db/Filter.java
    quote: |-
      clauses.add(column + " = '" + value + "'");
