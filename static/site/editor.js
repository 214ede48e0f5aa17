// The editor, which is CodeMirror. It is loaded when it is first opened.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  codeFolding,
  foldEffect,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";

const SEVERITIES = { error: "error", warning: "warning", note: "info" };
const ANSWERS = /^(TOUR\b|EXERCISE\b|def check\b)/;
const fromOutside = Annotation.define();

// The classes of the code panel.
const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null], class: "keyword" },
  { tag: tags.meta, class: "decorator" },
  { tag: tags.function(tags.definition(tags.variableName)), class: "function" },
  { tag: tags.string, class: "string" },
  { tag: tags.number, class: "number" },
  { tag: tags.comment, class: "comment" },
]);

const setStepLine = StateEffect.define();
const stepLine = StateField.define({
  create: () => Decoration.none,
  update(marked, { effects, changes }) {
    const effect = effects.find((one) => one.is(setStepLine));
    if (!effect) return marked.map(changes);
    return Decoration.set(effect.value.map((from) => Decoration.line({ class: "step-line" }).range(from)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

// What gives answers away starts folded: the tour, the check, the hints, and the notes, which the page shows.
function answersIn(doc) {
  const text = doc.toString();
  const top = pythonLanguage.parser.parse(text).topNode;
  const restOf = ({ to }, from) => ({ from, to: text[to - 1] === "\n" ? to - 1 : to });
  return top.getChildren("Statement").flatMap((node) => {
    const start = doc.lineAt(node.from).text;
    const name = ANSWERS.exec(start)?.[0];
    if (name) return [restOf(node, node.from + name.length)];
    const first = /^def scene\b/.test(start) && node.getChild("Body")?.getChild("Statement");
    return first?.firstChild?.name === "String" ? [restOf(first, doc.lineAt(first.from).to)] : [];
  });
}

// Python refuses a mixture, so new lines are indented as the text's first block is.
const indentOf = (text) => /^def .*:\n+([ \t]+)\S/m.exec(text)?.[1] ?? "    ";

export function createEditor(parent, { nonce, onChange, onRun }) {
  const run = () => onRun() ?? true;
  const extensions = [
    keymap.of([
      ...["Mod-Enter", "Ctrl-Enter", "Mod-s"].map((key) => ({ key, run })),
      ...closeBracketsKeymap,
      ...defaultKeymap,
      ...historyKeymap,
      indentWithTab,
      { key: "Escape", run: (view) => view.contentDOM.blur() ?? true },
    ]),
    pythonLanguage,
    indentUnit.compute(["doc"], ({ doc }) => indentOf(doc.toString())),
    indentOnInput(),
    syntaxHighlighting(highlighter),
    highlightSpecialChars(),
    bracketMatching(),
    closeBrackets(),
    history(),
    codeFolding(),
    lintGutter(),
    lineNumbers(),
    stepLine,
    EditorView.lineWrapping,
    EditorView.cspNonce.of(nonce),
    EditorView.contentAttributes.of({ "aria-label": "The scene's code", tabindex: "0" }),
    EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((one) => one.annotation(fromOutside)))
        onChange(state.doc.toString());
    }),
  ];
  const view = new EditorView({ parent, extensions });
  const lineAt = (number) =>
    view.state.doc.line(Math.min(Math.max(Number(number) || 1, 1), view.state.doc.lines));

  function fold() {
    const ranges = answersIn(view.state.doc).filter(({ from, to }) => from < to);
    view.dispatch({ effects: ranges.map((range) => foldEffect.of(range)) });
  }

  return {
    text: () => view.state.doc.toString(),
    focus: () => view.focus(),
    fold,
    open: (doc) => view.setState(EditorState.create({ doc, extensions })),
    // It can be undone. The listener is not told.
    replace(insert) {
      const annotations = [isolateHistory.of("full"), fromOutside.of(true)];
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations });
    },
    showMarks(marks) {
      const diagnostics = marks.map(({ line, severity, message }) => {
        const { from, to, text } = lineAt(line);
        return { from: from + Math.max(text.search(/\S/), 0), to, severity: SEVERITIES[severity], message };
      });
      view.dispatch(setDiagnostics(view.state, diagnostics));
    },
    showStepLine(number) {
      const starts = number ? [lineAt(number).from] : [];
      view.dispatch({ effects: setStepLine.of(starts) });
      if (!starts.length || view.hasFocus) return;
      // Only the editor scrolls. On a phone, scrollIntoView would move the page too.
      const [{ top, bottom }, { scrollDOM: box }] = [view.lineBlockAt(starts[0]), view];
      if (top < box.scrollTop || bottom > box.scrollTop + box.clientHeight)
        box.scrollTop = top - box.clientHeight / 2;
    },
    goToLine(number) {
      view.dispatch({ selection: { anchor: lineAt(number).to }, scrollIntoView: true });
      view.focus();
    },
  };
}
