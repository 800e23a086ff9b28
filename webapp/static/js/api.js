export const csrfHeader = () => JSON.parse(document.body.getAttribute("hx-headers:inherited"));

// Calls the product's own API as the signed-in user. A refusal is thrown as an Error with the server's message.
export async function api(url, { method = "GET", json, body, headers = {}, signal } = {}) {
  const response = await fetch(url, {
    method,
    signal,
    body: json === undefined ? body : JSON.stringify(json),
    headers: {
      ...csrfHeader(),
      Accept: "application/json",
      ...(json === undefined ? {} : { "Content-Type": "application/json" }),
      ...headers,
    },
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const message = answer?.detail ?? Object.values(answer ?? {}).flat().join(" ");
  throw Object.assign(new Error(message || response.statusText), { status: response.status, answer });
}
