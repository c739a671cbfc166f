language: java
reviewer: correctness
fault: The return for a cached report comes after the permit is taken and before the try, so each cache hit leaks a permit and after four hits every render blocks.
files:
  src/main/java/reports/ReportService.java: |
    package reports;

    import java.util.concurrent.Semaphore;

    public final class ReportService {
        private final Semaphore permits = new Semaphore(4);
        private final Renderer renderer;

        public ReportService(Renderer renderer) {
            this.renderer = renderer;
        }

        public String render(String revision) throws InterruptedException {
            permits.acquire();
            try {
                return renderer.render(revision);
            } finally {
                permits.release();
            }
        }
    }
  src/main/java/reports/Renderer.java: |
    package reports;

    public interface Renderer {
        /** The same revision always gives the same HTML. */
        String render(String revision);
    }
  src/main/java/reports/RecentReports.java: |
    package reports;

    import java.util.LinkedHashMap;
    import java.util.Map;

    final class RecentReports {
        private final Map<String, String> entries = new LinkedHashMap<>(16, 0.75f, true);
        private final int limit;

        RecentReports(int limit) {
            this.limit = limit;
        }

        synchronized String get(String revision) {
            return entries.get(revision);
        }

        synchronized void put(String revision, String html) {
            entries.put(revision, html);
            if (entries.size() > limit) {
                entries.remove(entries.keySet().iterator().next());
            }
        }
    }
faulty:
  - path: src/main/java/reports/ReportService.java
    old: |2
          private final Renderer renderer;
    new: |2
          private final Renderer renderer;
          private final RecentReports recent = new RecentReports(32);
  - path: src/main/java/reports/ReportService.java
    old: |2
              try {
                  return renderer.render(revision);
    new: |2
              String cached = recent.get(revision);
              if (cached != null) {
                  return cached;
              }
              try {
                  String html = renderer.render(revision);
                  recent.put(revision, html);
                  return html;
clean:
  - path: src/main/java/reports/ReportService.java
    old: |2
          private final Renderer renderer;
    new: |2
          private final Renderer renderer;
          private final RecentReports recent = new RecentReports(32);
  - path: src/main/java/reports/ReportService.java
    old: |2
          public String render(String revision) throws InterruptedException {
    new: |2
          public String render(String revision) throws InterruptedException {
              String cached = recent.get(revision);
              if (cached != null) {
                  return cached;
              }
  - path: src/main/java/reports/ReportService.java
    old: |2
                  return renderer.render(revision);
    new: |2
                  String html = renderer.render(revision);
                  recent.put(revision, html);
                  return html;
at:
  - path: src/main/java/reports/ReportService.java
    quote: |-
      permits.acquire();
  - path: src/main/java/reports/ReportService.java
    quote: |-
      return cached;
needs:
  - path: src/main/java/reports/ReportService.java
    quote: |-
      permits.release();
