// Follows an agent that is still at work. The server says when its log has grown; the player then draws it afresh.
const POLL_MILLISECONDS = 2000;
const head = () => document.getElementById("replay-head");

async function poll() {
  const { base, version } = head().dataset;
  const response = document.hidden ? null : await fetch(`${base}?part=version`).catch(() => null);
  if (response?.status === 404) return location.reload();
  if (response?.ok && (await response.text()) !== version) {
    if (!document.getElementById("viewer")) return location.reload();
    const { catchUp } = await import(head().dataset.player);
    await catchUp().catch(() => {});
  }
  if ("live" in head().dataset) setTimeout(poll, POLL_MILLISECONDS);
}

setTimeout(poll, POLL_MILLISECONDS);
