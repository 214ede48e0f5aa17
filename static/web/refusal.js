// Why the server refused a request. The reason comes as plain text, or on a page of its own.

export async function refusalIn(response) {
  const text = await response.text();
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) return text;
  const page = new DOMParser().parseFromString(text, "text/html");
  return page.querySelector("[role=alert]")?.textContent ?? response.statusText;
}
