// Fetches pieces of the replay page. The server draws all of them; this side only swaps them in.
const MOST_KEPT = 40;
const kept = new Map();

export function piece(url, part) {
  const address = new URL(url, location.href);
  address.searchParams.set("part", part);
  const key = address.href;
  if (!kept.has(key)) {
    const html = fetch(key).then((response) => {
      if (!response.ok || response.redirected) throw new Error(`The server answered ${response.status}`);
      return response.text();
    });
    html.catch(() => kept.delete(key));
    kept.set(key, html);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  }
  return kept.get(key);
}

export async function fragment(url, part) {
  const template = document.createElement("template");
  template.innerHTML = await piece(url, part);
  return template.content;
}

export const forgetPieces = () => kept.clear();
