// Reads the picture out of the page, where server/views/world/ has put it.

const TYPES = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array, f8: Float64Array };
const COLUMNS = "#world data, [data-world-data] data";
const unpacked = new Map(); // a column's name -> its text, and its values

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
}

function unpack(text) {
  const end = text.indexOf("\n");
  const [type, rest] = [text.slice(0, end), text.slice(end + 1)];
  return type === "json" ? JSON.parse(rest) : new TYPES[type](bytesOf(rest).buffer);
}

function column({ value: name, textContent: text }) {
  if (unpacked.get(name)?.text !== text) unpacked.set(name, { text, values: unpack(text) });
  return [name, unpacked.get(name).values];
}

export const areaOf = (text) => (text ? text.split(",").map(Number) : null);

// A mark is known by its place in x, y and the other columns.
export function readPicture(view) {
  const data = view.dataset;
  const columns = Object.fromEntries([...document.querySelectorAll(COLUMNS)].map(column));
  const { slots, generations, names, active } = columns;
  const numberOf = (mark) => `#${slots[mark]}${generations[mark] ? `v${generations[mark]}` : ""}`;
  return {
    ...columns,
    links: JSON.parse(data.links),
    selected: Number(data.selected),
    selectedTrail: Number(data.selectedTrail),
    current: Number(data.current),
    numberOf,
    nameOf: (mark) => names[mark] || (mark === Number(data.selected) ? data.selectedName : numberOf(mark)),
    isActive: (mark) => mark >> 3 < active.length && (active[mark >> 3] >> (mark & 7)) & 1,
  };
}

export const asText = (value) => String(Number(value.toPrecision(6)));

export function fullName(picture, mark) {
  const name = picture.names[mark];
  return name ? `${name} ${picture.numberOf(mark)}` : picture.nameOf(mark);
}
