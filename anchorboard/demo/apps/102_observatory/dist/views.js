import { icon, mountaintop, plate, skyChart } from "/art.js";

const panel = (id, title, text) => `
  <div id="${id}" role="dialog" aria-label="${title}" popover><h2>${title}</h2><p>${text}</p></div>`;

const current = (path) => (location.pathname === path ? 'aria-current="page"' : "");

const shell = (content) => `
  <div class="shell">
    <nav>
      <p class="brand">Zenith</p>
      <a href="/" id="to-tonight" ${current("/")}>${icon("moon")} Tonight</a>
      <a href="/logbook" id="to-logbook" ${current("/logbook")}>${icon("book")} Logbook</a>
      <div class="site"><b>North dome</b>400 mm reflector<span>Online</span></div>
      <a href="/signin" id="leave">${icon("leave")} Sign out</a>
    </nav>
    <main>${content}</main>
  </div>`;

export const signIn = () => `
  <main class="gate">
    <section class="scene">
      ${mountaintop()}
      <p class="brand">Zenith</p>
      <h2>The whole sky,<br>from wherever you are.</h2>
    </section>
    <form id="credentials">
      <h1>Sign in</h1>
      <p class="soft">Welcome back. Your telescope is cooled and waiting.</p>
      <label class="field">Email<input id="email" name="email" type="email" placeholder="you@example.org" data-testid="email" required></label>
      <div class="secret">
        <label class="field">Password<input id="password" name="password" type="password" placeholder="Your password" data-testid="password" required></label>
        <button type="button" id="reveal" aria-pressed="false">Show</button>
      </div>
      <div class="spread">
        <label class="check"><input type="checkbox" id="remember"> Remember this device</label>
        <button type="button" class="quiet" id="help" popovertarget="account" aria-expanded="false">Need help?</button>
      </div>
      <button class="button primary" id="enter" type="submit">Sign in</button>
      <p role="alert"></p>
      <a class="button" id="visit" href="https://open-evenings.invalid/">Public open evenings ${icon("out")}</a>
    </form>
    ${panel("account", "The demo account", "Use admin@test.com with the password Admin1234!")}
  </main>`;

const reading = (name, value, unit, bars) => `
  <div class="tile"><p class="soft">${name}</p><b>${value}<small>${unit}</small></b>
    <div class="bars">${bars.map((height) => `<i style="height: ${height * 4}px"></i>`).join("")}</div></div>`;

const target = (time, name, detail) => `<li><time>${time}</time><b>${name}</b><span class="soft">${detail}</span></li>`;

export const tonight = () => shell(`
  <header>
    <div><h1>Tonight</h1><p class="soft">Clear until dawn. Full darkness from 21:40.</p></div>
    <input id="search" aria-label="Search" placeholder="Search the queue" data-testid="search">
    <button class="button" id="alerts" popovertarget="warnings" aria-expanded="false">${icon("bell")} Alerts</button>
  </header>
  <section class="readings">
    ${reading("Cloud cover", 4, "%", [9, 7, 6, 4, 3, 2, 1])}
    ${reading("Seeing", 1.2, "arcsec", [7, 8, 6, 5, 5, 4, 4])}
    ${reading("Wind", 8, "km/h", [3, 5, 4, 7, 5, 3, 4])}
    ${reading("Moon", 12, "% lit", [9, 8, 7, 5, 4, 3, 2])}
  </section>
  <div class="columns">
    <section class="tile chart">
      <h2>Overhead now</h2>
      <button class="chip" id="figures" aria-pressed="true">Constellations</button>
      <button class="chip" id="grid" aria-pressed="false">Grid</button>
      ${skyChart()}
    </section>
    <div class="side">
      <section class="tile controls">
        <h2>Equipment</h2>
        <label class="switch">Dome shutter<input type="checkbox" role="switch" id="shutter" data-testid="shutter" checked></label>
        <label class="switch">Dew heater<input type="checkbox" role="switch" id="heater"></label>
      </section>
      <section class="tile queue">
        <h2>Up next</h2>
        <ol>
          ${target("21:50", "Ring Nebula", "Tracking · 71° high")}
          ${target("23:10", "Albireo", "Double star · 64° high")}
          ${target("00:30", "Veil Nebula", "Remnant · 78° high")}
          ${target("02:15", "Andromeda", "Spiral · 59° high")}
        </ol>
        <a class="button primary" id="record" href="/logbook" data-testid="record">Record an observation</a>
      </section>
    </div>
  </div>
  ${panel("warnings", "One alert", "Humidity passes 85% at about 03:00. Switch the dew heater on before then.")}`);

const entry = (subject, name, detail) => `
  <article class="tile plate">
    ${plate(subject)}
    <b>${name}</b><p class="soft">${detail}</p>
    <button class="star" id="star-${subject}" aria-pressed="${subject === "ring"}" aria-label="Favourite ${name}"></button>
  </article>`;

export const logbook = () => shell(`
  <header>
    <div><h1>Logbook</h1><p class="soft">Four plates this season, six hours of gathered light.</p></div>
    <a class="button" id="catalogue" href="https://catalogue.invalid/">Catalogue ${icon("out")}</a>
    <button class="button" id="summary" popovertarget="season" aria-expanded="false">Summary</button>
  </header>
  <div class="columns">
    <section class="plates">
      ${entry("galaxy", "Whirlpool Galaxy", "14 May · 36 × 300 s")}
      ${entry("planet", "Saturn", "2 August · lucky imaging")}
      ${entry("cluster", "Hercules Cluster", "19 June · 60 × 60 s")}
      ${entry("ring", "Ring Nebula", "27 July · 40 × 180 s")}
    </section>
    <form class="tile" id="entry">
      <h2>New entry</h2>
      <label class="field">Object<input id="object" name="object" placeholder="Name or number" data-testid="object" required></label>
      <label class="field">Exposure<input id="exposure" name="exposure" placeholder="20 × 120 s"></label>
      <label class="field">Notes<textarea id="notes" name="notes" placeholder="Filters, focus, what you saw…"></textarea></label>
      <label class="switch">Share with the club<input type="checkbox" role="switch" id="share"></label>
      <p class="soft" role="status">Nothing here leaves your browser.</p>
      <button class="button primary" id="save">Save entry</button>
    </form>
  </div>
  ${panel("season", "This season", "One galaxy, one planet, one cluster and one nebula, over four clear nights.")}`);
