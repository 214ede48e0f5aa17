// Reads the picture out of the page, where server/views/world/ has put it.

const TYPES = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f8: Float64Array };
const COLUMNS = "#world data, [data-world-data] data";
const FARTHEST = 1e150;
const unpacked = new Map(); // a column's name -> its first line, and its values

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
}

function unpack(head, text) {
  const [type, , low, step] = head.split(" ");
  if (type === "json") return JSON.parse(text);
  const values = new TYPES[type](bytesOf(text).buffer);
  if (step === undefined) return values;
  const [first, size, absent] = [Number(low), Number(step), 256 ** values.BYTES_PER_ELEMENT - 1];
  const scaled = new Float64Array(values.length);
  for (let n = 0; n < values.length; n++)
    scaled[n] = values[n] === absent ? Number.NaN : first + values[n] * size;
  return Object.assign(scaled, { isRounded: true });
}

// The first line has a checksum, so a column that has not changed is not read again.
function column(element) {
  const [name, start] = [element.value, element.firstChild.data];
  const head = start.slice(0, start.indexOf("\n"));
  if (unpacked.get(name)?.head !== head) {
    unpacked.set(name, { head, values: unpack(head, element.textContent.slice(head.length + 1)) });
  }
  return [name, unpacked.get(name).values];
}

// An address may give its corners in any order, and any distance away.
export function areaOf(text) {
  if (!text) return null;
  const [x1, y1, x2, y2] = text
    .split(",")
    .map((edge) => Math.min(Math.max(Number(edge), -FARTHEST), FARTHEST));
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

// A mark is known by its place in x, y and the other columns.
export function readPicture(view) {
  const data = view.dataset;
  const columns = Object.fromEntries([...document.querySelectorAll(COLUMNS)].map(column));
  const { slots, generations, names, active, matched } = columns;
  const numberOf = (mark) => `#${slots[mark]}${generations[mark] ? `v${generations[mark]}` : ""}`;
  return {
    ...columns,
    version: [view.cloneNode().outerHTML, ...[...unpacked.values()].map((one) => one.head)].join(),
    links: JSON.parse(data.links),
    selected: Number(data.selected),
    selectedTrail: Number(data.selectedTrail),
    current: Number(data.current),
    numberOf,
    nameOf: (mark) => names[mark] || (mark === Number(data.selected) ? data.selectedName : numberOf(mark)),
    isLit: (mark) => !matched.length || (matched[mark >> 3] >> (mark & 7)) & 1,
    isActive: (mark) => mark >> 3 < active.length && (active[mark >> 3] >> (mark & 7)) & 1,
  };
}

export function asText(values, mark) {
  return values.isRounded
    ? `≈${Number(values[mark].toPrecision(4))}`
    : String(Number(values[mark].toPrecision(6)));
}

export function fullName(picture, mark) {
  const name = picture.names[mark];
  return name ? `${name} ${picture.numberOf(mark)}` : picture.nameOf(mark);
}
