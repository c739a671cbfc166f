language: java
reviewer: security
fault: The new parser factory for namespaced uploads leaves document types enabled, so an uploaded GPX file with an external entity reads a local file into the route's name.
files:
  src/main/java/routes/GpxReader.java: |
    package routes;

    import java.io.IOException;
    import java.io.InputStream;
    import javax.xml.parsers.DocumentBuilderFactory;
    import javax.xml.parsers.ParserConfigurationException;
    import org.w3c.dom.Document;
    import org.w3c.dom.NodeList;
    import org.xml.sax.SAXException;

    public final class GpxReader {
        public Route read(InputStream upload) throws IOException {
            Document document = parse(upload);
            NodeList names = document.getElementsByTagName("name");
            String name = names.getLength() == 0 ? "Untitled" : names.item(0).getTextContent();
            return new Route(name, document.getElementsByTagName("trkpt").getLength());
        }

        private Document parse(InputStream upload) throws IOException {
            try {
                DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
                factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
                return factory.newDocumentBuilder().parse(upload);
            } catch (ParserConfigurationException | SAXException e) {
                throw new IOException("not a GPX file", e);
            }
        }
    }
  src/main/java/routes/Route.java: |
    package routes;

    public record Route(String name, int points) {
        public boolean isEmpty() {
            return points == 0;
        }
    }
  src/main/java/routes/Uploads.java: |
    package routes;

    import java.io.IOException;
    import java.io.InputStream;

    public final class Uploads {
        private final GpxReader reader = new GpxReader();

        public String preview(InputStream body) throws IOException {
            Route route = reader.read(body);
            return route.isEmpty() ? "The file has no track" : route.name() + ": " + route.points() + " points";
        }
    }
faulty:
  - path: src/main/java/routes/GpxReader.java
    old: |2
              NodeList names = document.getElementsByTagName("name");
              String name = names.getLength() == 0 ? "Untitled" : names.item(0).getTextContent();
              return new Route(name, document.getElementsByTagName("trkpt").getLength());
    new: |2
              NodeList names = document.getElementsByTagNameNS("*", "name");
              String name = names.getLength() == 0 ? "Untitled" : names.item(0).getTextContent();
              return new Route(name, document.getElementsByTagNameNS("*", "trkpt").getLength());
  - path: src/main/java/routes/GpxReader.java
    old: |2
                  DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
                  factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
                  return factory.newDocumentBuilder().parse(upload);
    new: |2
                  return DocumentBuilderFactory.newDefaultNSInstance().newDocumentBuilder().parse(upload);
clean:
  - path: src/main/java/routes/GpxReader.java
    old: |2
              NodeList names = document.getElementsByTagName("name");
              String name = names.getLength() == 0 ? "Untitled" : names.item(0).getTextContent();
              return new Route(name, document.getElementsByTagName("trkpt").getLength());
    new: |2
              NodeList names = document.getElementsByTagNameNS("*", "name");
              String name = names.getLength() == 0 ? "Untitled" : names.item(0).getTextContent();
              return new Route(name, document.getElementsByTagNameNS("*", "trkpt").getLength());
  - path: src/main/java/routes/GpxReader.java
    old: |2
                  DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
    new: |2
                  DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultNSInstance();
at:
  - path: src/main/java/routes/GpxReader.java
    quote: |-
      return DocumentBuilderFactory.newDefaultNSInstance().newDocumentBuilder().parse(upload);
needs: []
