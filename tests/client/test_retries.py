import httpx
import pytest

from cliquefit_client import Client, RefusedError, UnreachableError
from tests.support import workloads

MODEL, DATA = workloads.tiny().values()


class Unreliable(httpx.HTTPTransport):
    """Meets the first requests with mishaps: an answer of its own, or the loss of the service's."""

    def __init__(self, *mishaps):
        super().__init__()
        self.mishaps = list(mishaps)

    def handle_request(self, request):
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if isinstance(mishap, httpx.Response):
            list(request.stream)
            return mishap
        response = super().handle_request(request)
        if mishap:
            response.close()
            raise mishap
        return response


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("cliquefit_client.connection.sleep", (pauses := []).append)
    return pauses


def test_a_lost_answer_makes_one_fit(api, pauses):
    busy = [httpx.Response(429, headers={"Retry-After": "7"}), httpx.Response(502, headers={"Retry-After": "soon"})]
    past = httpx.Response(503, headers={"Retry-After": "Thu, 01 Jan 2026 00:00:00 GMT"})
    client = Client(str(api.base_url), transport=Unreliable(httpx.ReadError("cut"), *busy, past))
    fit = client.fit(MODEL, DATA, name="once only")
    assert [job.id for job in client.jobs() if job.name == "once only"] == [fit.id]
    assert pauses == [pytest.approx(0.25, abs=0.07), 7, pytest.approx(1, abs=0.25), 0]


def test_an_upload_is_sent_whole_again(api, pauses):
    client = Client(str(api.base_url), transport=Unreliable(httpx.Response(503)))
    assert client.fit(MODEL, client.upload(DATA)).result["data"]["rows"] == 5


def test_retries_end_and_reveal_no_password(pauses):
    def refuse(request):
        raise httpx.ConnectError("refused")

    with pytest.raises(UnreachableError, match=r"http://127\.0\.0\.1:1\b") as error:
        Client("http://user:sesame@127.0.0.1:1", retries=2, transport=httpx.MockTransport(refuse)).job("a")
    assert (len(pauses), "sesame" in str(error.value)) == (2, False)


def test_another_servers_refusal_is_not_retried(pauses):
    with pytest.raises(RefusedError, match=r"404.*Check the URL"):
        Client(transport=httpx.MockTransport(lambda _: httpx.Response(404, text="<html>"))).job("a")
    assert pauses == []
