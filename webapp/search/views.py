from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from webapp.accounts.access import needs
from webapp.accounts.models import Role
from webapp.search.finding import LONGEST_QUERY, find


@needs(Role.VIEWER)
def search(request: HttpRequest) -> HttpResponse:
    """Goes straight to the one thing that matches exactly."""
    query = request.GET.get("q", "").strip()[:LONGEST_QUERY]
    hits = find(query)
    if sum(hit.exact for hit in hits) == 1:
        return redirect(hits[0].url)
    return render(request, "search/search.html", {"query": query, "hits": hits})
