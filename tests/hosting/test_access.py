import pytest

from tests.hosting.servers import SERVE, STREAMLIT, UVICORN, access_cookie, running

GUARDED = [
    ("GET", "/"),
    ("GET", "/matrix?run=fashion"),
    ("GET", "/media/0123.png"),
    ("GET", "/media/0123.csv"),
    ("GET", "/favicon.png"),
    ("GET", "/_stcore/metrics"),
    ("GET", "/_stcore/host-config"),
    ("GET", "/media/_stcore/health"),
    ("PUT", "/_stcore/upload_file/session/file"),
    ("DELETE", "/_stcore/upload_file/session/file"),
]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with running(STREAMLIT, tmp_path_factory.mktemp("home")) as server:
        yield server


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def shared(shared_home):
    with running([*SERVE, "--host", "0.0.0.0"], shared_home) as server:
        yield server


def test_loopback_is_the_default_and_needs_no_token(local):
    assert local.link == f"http://localhost:{local.port}/"
    assert local.ask("/matrix").status == 200
    assert local.opens_socket(Origin=local.url)


@pytest.mark.parametrize("host", ["elsewhere.test", "localhost.elsewhere.test:80", "127.0.0.1.test"])
def test_loopback_answers_to_no_other_name(local, host):
    assert local.ask(Host=host).status == 403
    assert not local.opens_socket(host=host, Origin=f"http://{host}")


@pytest.mark.parametrize("origin", ["http://elsewhere.test", "http://127.0.0.1:1", "null"])
def test_other_sites_pages_are_refused(local, origin):
    assert not local.opens_socket(Origin=origin)
    assert local.ask("/_stcore/upload_file/session/file", "PUT", b"x", Origin=origin).status == 403


def test_pages_may_fetch_nothing_from_outside_and_pass_on_no_link(local):
    headers = local.ask().headers
    assert headers["content-security-policy"].startswith("default-src 'self'")
    assert headers["referrer-policy"] == "same-origin"


def test_an_upload_past_a_visitors_limit_is_refused_before_it_arrives(local):
    refusal = local.ask("/_stcore/upload_file/session/file", "PUT", Content_Length=str(3 * 10**9))
    assert (refusal.status, refusal.text) == (413, "At most 2,000 MB can wait to be saved.")


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_on_a_shared_address_every_route_needs_the_token(shared, method, path):
    assert shared.ask(path, method).status == 401
    assert shared.ask(path, method, Authorization="Bearer wrong").status == 401
    assert shared.ask(path, method, Authorization=f"Bearer {shared.token}").status != 401


def test_the_health_check_needs_no_token(shared):
    assert shared.ask("/_stcore/health").text == "ok"


def test_the_printed_link_signs_in_and_drops_the_token(shared):
    onward = shared.ask(f"/matrix?run=fashion&token={shared.token}&iou=0.7")
    assert (onward.status, onward.headers["location"]) == (303, "/matrix?run=fashion&iou=0.7")
    cookie = access_cookie(onward)
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and shared.token not in cookie
    pair = cookie.partition(";")[0]
    assert shared.ask(Cookie=pair).status == 200
    assert shared.opens_socket(Cookie=pair)
    assert not shared.opens_socket(Cookie=pair, Origin="http://elsewhere.test")
    assert not shared.opens_socket(Cookie=pair[:-1])
    assert not shared.opens_socket()


def test_a_shared_link_leads_through_the_form_to_the_same_view(shared):
    view = "/matrix?run=fashion&class=traffic+light"
    assert 'name="token"' in shared.ask(view).text
    assert shared.sign_in(shared.token, view).headers["location"] == view
    assert "Secure" in access_cookie(shared.sign_in(shared.token, X_Forwarded_Proto="https"))
    assert shared.sign_in(shared.token, "//elsewhere.test/").headers["location"] == "/elsewhere.test/"


@pytest.mark.parametrize("token", ["", "wrong", "%E7%8C%AB", "%FF", "x" * 5000])
def test_a_wrong_token_is_refused(shared, token):
    for refusal in (shared.sign_in(token), shared.ask(f"/?token={token}")):
        assert refusal.status == 401
        assert "not right" in refusal.text
        assert "unieval_access" not in str(refusal.headers)


@pytest.mark.parametrize("command", [[*STREAMLIT, "--server.address=0.0.0.0"], [*UVICORN, "--host=0.0.0.0"]])
def test_every_way_of_starting_needs_the_same_kept_token(shared, shared_home, command):
    with running(command, shared_home) as again:
        assert again.token == shared.token
        assert again.ask().status == 401
        assert not again.opens_socket()
        assert again.sign_in(again.token).status == 303


def test_no_auth_lets_a_proxy_in_and_read_only_takes_no_upload(tmp_path):
    with running([*SERVE, "--host", "0.0.0.0", "--no-auth", "--read-only"], tmp_path) as server:
        assert server.ask(Host="models.test").status == 200
        assert server.opens_socket(host="models.test", Origin="https://models.test")
        assert not server.opens_socket(host="models.test", Origin="https://elsewhere.test")
        refusal = server.ask("/_stcore/upload_file/session/file", "PUT", b"x")
        assert (refusal.status, refusal.text) == (403, "This server is read-only.")
