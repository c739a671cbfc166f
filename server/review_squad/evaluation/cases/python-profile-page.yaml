language: python
reviewer: security
fault: The Jinja environment escapes only templates ending in .html or .xml, so the new profile.j2 page renders a member's bio as raw HTML and a script tag in it runs for every visitor.
files:
  forum/rendering.py: |
    from jinja2 import Environment, PackageLoader, select_autoescape

    env = Environment(
        loader=PackageLoader("forum"),
        autoescape=select_autoescape(["html", "xml"]),
        trim_blocks=True,
    )


    def render(name, **context):
        return env.get_template(name).render(**context)
  forum/views.py: |
    from forum.rendering import render

    HTML = {"Content-Type": "text/html; charset=utf-8"}


    def index(store):
        return 200, HTML, render("index.html", topics=store.latest_topics())


    def update_bio(store, member, form):
        store.set_bio(member.id, form.get("bio", "")[:500])
        return 204, {}, ""
  forum/templates/index.html: |
    <!doctype html>
    <title>Latest topics</title>
    <ul>
    {% for topic in topics %}
      <li>{{ topic.title }}</li>
    {% endfor %}
    </ul>
  forum/digest.py: |
    from string import Template

    BODY = Template("There are $count new topics this week.")


    def render(topics):
        return BODY.substitute(count=len(topics))
faulty:
  - path: forum/views.py
    old: |2
          return 200, HTML, render("index.html", topics=store.latest_topics())


      def update_bio(store, member, form):
    new: |2
          return 200, HTML, render("index.html", topics=store.latest_topics())


      def profile(store, handle):
          member = store.member(handle)
          if member is None:
              return 404, HTML, "No such member"
          return 200, HTML, render("profile.j2", member=member)


      def update_bio(store, member, form):
  - path: forum/templates/profile.j2
    old: ""
    new: |
      <!doctype html>
      <title>{{ member.handle }}</title>
      <h1>{{ member.handle }}</h1>
      <p class="bio">{{ member.bio }}</p>
clean:
  - path: forum/views.py
    old: |2
          return 200, HTML, render("index.html", topics=store.latest_topics())


      def update_bio(store, member, form):
    new: |2
          return 200, HTML, render("index.html", topics=store.latest_topics())


      def profile(store, handle):
          member = store.member(handle)
          if member is None:
              return 404, HTML, "No such member"
          return 200, HTML, render("profile.html", member=member)


      def update_bio(store, member, form):
  - path: forum/templates/profile.html
    old: ""
    new: |
      <!doctype html>
      <title>{{ member.handle }}</title>
      <h1>{{ member.handle }}</h1>
      <p class="bio">{{ member.bio }}</p>
at:
  - path: forum/views.py
    quote: |-
      return 200, HTML, render("profile.j2", member=member)
  - path: forum/templates/profile.j2
    quote: |-
      <p class="bio">{{ member.bio }}</p>
needs:
  - path: forum/rendering.py
    quote: |-
      autoescape=select_autoescape(["html", "xml"]),
