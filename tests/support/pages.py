"""Reading pages and submitting their forms as a browser would, without one."""

import re
from datetime import timedelta
from urllib.parse import urljoin

from bs4 import BeautifulSoup

from services.flows import course_settings
from services.flows.people import access
from services.flows.transaction import transaction


class Page:
    def __init__(self, http, response):
        self.http, self.status, self.url = http, response.status_code, str(response.url)
        self.response = response
        self.soup = BeautifulSoup(response.text, "html.parser")
        self.text = " ".join(self.soup.main.get_text().split()) if self.soup.main else response.text

    @classmethod
    def open(cls, http, url):
        return cls(http, http.get(url, follow_redirects=True))

    def find(self, tag, label, nth=0):
        return [each for each in self.soup.find_all(tag) if label in each.get_text()][nth]

    def follow(self, label, nth=0):
        return Page.open(self.http, urljoin(self.url, self.find("a", label, nth)["href"]))

    def form(self, label, nth=0):
        """The address and the fields that pressing a button would send."""
        button = self.find("button", label, nth)
        form, fields = button.find_parent("form"), {}
        for field in [*form.select("input[name], textarea[name], select[name]"), button]:
            unticked = field.get("type") in ("checkbox", "radio") and not field.has_attr("checked")
            if field.get("name") and not unticked and field.get("type") != "file":
                fields.setdefault(field["name"], []).append(_value(field))
        return urljoin(self.url, button.get("formaction") or form.get("action", "")), fields

    def press(self, label, nth=0, *, files=None, headers=None, **changes):
        url, fields = self.form(label, nth)
        button = self.find("button", label, nth)
        if (button.get("formmethod") or button.find_parent("form").get("method")) != "post":
            return Page(self.http, self.http.get(url, params=fields | changes, follow_redirects=True))
        sent = self.http.post(url, data=fields | changes, files=files, headers=headers, follow_redirects=True)
        return Page(self.http, sent)

    def crawl(self):
        """This page, and one of each kind that it leads to, by address."""
        root, found, waiting = self.url.rstrip("/"), {_kind(self.url): self}, [self]
        while waiting:
            for link in waiting.pop(0).soup.select("a[href]"):
                url = urljoin(self.url, link["href"]).partition("#")[0]
                if url.startswith(root) and _kind(url) not in found:
                    found[_kind(url)] = Page.open(self.http, url)
                    waiting.append(found[_kind(url)])
        return {page.url: page for page in found.values()}


def _kind(url):
    return re.sub(r"\d+|=.*", "", url)


def _value(field):
    if field.name == "select":
        option = field.select_one("option[selected]") or field.option
        return option.get("value", option.get_text())
    return field.get_text() if field.name == "textarea" else field.get("value", "")


def teacher_page(service, course="2"):
    return Page.open(service.http, service.run("link", "--source", "lms", "--course", course)["url"])


def page_of_person(service, key, role, course="2"):
    """The page that an LTI launch would open."""
    [(person_id,)] = service.sql("SELECT id FROM people WHERE key = :key", key=key)
    course_id = course_settings.get_course("lms", course).id
    with transaction() as db:
        url = access.new_page_link(db, course_id, person_id=person_id, role=role, lifetime=timedelta(hours=1))
    return Page.open(service.http, url)


def preview(home, kind, content, *, name="mine.csv", **fields):
    uploads = home.follow("Set-up").follow("Uploads")
    return uploads.press("Upload", kind=kind, files={"file": (name, content.encode())}, **fields)


def upload(home, kind, content, **fields):
    """Upload a file and confirm its preview, unless it is refused or asked about."""
    page = preview(home, kind, content, **fields)
    return page.press("Confirm") if "Confirm and import" in page.text else page
