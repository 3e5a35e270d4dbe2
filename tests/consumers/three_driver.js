// node three_driver.js CHROMIUM PAGE GLB POSES: has the page draw each pose, and prints the results as JSON.
const { readFile } = require("node:fs/promises");
const { createServer } = require("node:http");
const { join } = require("node:path");
const { chromium } = require("playwright-core");

const [executablePath, html, glb, poses] = process.argv.slice(2);

const modules = join(__dirname, "..", "node_modules");
const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://localhost");
  const file = pathname === "/" ? html : pathname === "/line.glb" ? join(glb, "..", pathname) : pathname.endsWith(".glb") ? glb : join(modules, pathname.replace("/node_modules", ""));
  const body = await readFile(file).catch(() => null);
  response.writeHead(body ? 200 : 404, { "content-type": /\.m?js$/.test(file) ? "text/javascript" : "text/html" });
  response.end(body);
});

async function main() {
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage();
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(String(error)));
    page.on("console", (message) => {
      if (message.type() === "error" || message.text().includes("THREE.GLTFLoader")) complaints.push(message.text());
    });
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await page.waitForFunction(() => window.draw, null, { timeout: 120_000 }).catch(() => console.error(complaints));
    const drawn = [];
    for (const pose of JSON.parse(poses)) drawn.push(await page.evaluate((each) => window.draw(each), pose));
    console.log(JSON.stringify({ drawn, complaints }));
  } finally {
    await browser.close();
  }
}

main().finally(() => server.close());
