"""The records of the last reviews, which the editor's reports and a repeated command are made from."""

import time
from dataclasses import dataclass, replace

from review_squad.domain.errors import SquadError
from review_squad.domain.request import ReviewRequest
from review_squad.domain.result import Review
from review_squad.domain.scope import Scope
from review_squad.service.workspace import Workspace
from review_squad.store.repository import Store, Table

MAX_KEPT = 6
NO_REPORT = "There is no report yet. Run a review first."
_IN_MIND_SECONDS = 3600  # for which a review that was asked for matters more than the saves since


@dataclass(frozen=True)
class LastReview:
    request: ReviewRequest
    review: Review
    fingerprint: str | None = None  # only if it was complete, and so holds until something changes
    only_owed: bool = False  # a retry, which read just the files that earlier reviews had left unread
    at: float = 0
    pull_url: str | None = None  # if it was made on a pull request, and only fetched here

    @property
    def name(self) -> str:
        return self.pull_url or report_name(self.request)


def report_name(request: ReviewRequest) -> str:
    """What a review's report is kept under. Saves and reviews of uncommitted changes share one."""
    return "diff" if request.scope.kind == "diff" else str(request.scope)


def last_review(store: Store) -> LastReview | None:
    return store.table("review", LastReview).get("last")


def save_last_review(store: Store, record: LastReview) -> None:
    store.table("review", LastReview).put("last", record)
    _keep(store, record)


def keep_pull_review(workspace: Workspace, url: str, review: Review) -> None:
    _keep(workspace.store, LastReview(ReviewRequest(Scope("range")), review, pull_url=url))


def _keep(store: Store, record: LastReview) -> None:
    _kept(store).put(record.name, replace(record, at=time.time()))
    if record.name != "diff":
        for old in kept_reviews(store)[MAX_KEPT:]:
            _kept(store).delete(old.name)


def kept_reviews(store: Store) -> list[LastReview]:
    """The last review of each of a few scopes, the latest first."""
    kept = sorted(_kept(store).all(), key=lambda each: -each.at)
    return kept or list(filter(None, [last_review(store)]))  # the first release kept only that


def kept_review(workspace: Workspace, name: str | None = None) -> LastReview:
    """Without a name, the latest, unless that is a save and another review has just been asked for."""
    kept = [each for each in kept_reviews(workspace.store) if name in (None, each.name)]
    if not kept:
        raise SquadError("This report is no longer kept." if name else NO_REPORT)
    asked = (each for each in kept if not each.request.automatic and time.time() - each.at < _IN_MIND_SECONDS)
    return next(asked, kept[0])


def _kept(store: Store) -> Table[LastReview]:
    return store.table("report", LastReview)
