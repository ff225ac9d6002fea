// Shows the end of a log as plain text, in bounded memory.

const MOST_CHARACTERS = 500_000;
const BLOCK_CHARACTERS = 8_000; // the browser lays out only the last block again as lines arrive

export class LogView {
  #pending = "";
  #shown = 0;

  /** `onTrim` is called when the start of the log is let go. */
  constructor(element, onTrim) {
    this.element = element;
    this.onTrim = onTrim;
  }

  get isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    return scrollHeight - scrollTop - clientHeight < 24;
  }

  jumpToEnd() {
    this.element.scrollTop = this.element.scrollHeight;
  }

  append(text) {
    if (!text) return;
    if (!this.#pending) requestAnimationFrame(() => this.#draw());
    // One over the limit, so that drawing notices the cut.
    this.#pending = (this.#pending + text).slice(-MOST_CHARACTERS - 1);
  }

  #draw() {
    const following = this.isAtEnd;
    let text = this.#pending;
    this.#pending = "";
    this.#shown += text.length;
    while (text) {
      const block = this.#openBlock();
      const lineEnd = text.indexOf("\n", Math.max(0, BLOCK_CHARACTERS - block.length));
      const taken = lineEnd < 0 ? text.length : lineEnd + 1;
      block.appendData(text.slice(0, taken));
      text = text.slice(taken);
    }
    this.#trim();
    if (following) this.jumpToEnd();
  }

  #openBlock() {
    const last = this.element.lastElementChild?.firstChild;
    if (last && (last.length < BLOCK_CHARACTERS || !last.data.endsWith("\n"))) return last;
    return this.element.appendChild(document.createElement("span")).appendChild(new Text());
  }

  #trim() {
    while (this.#shown > MOST_CHARACTERS) {
      const first = this.element.firstElementChild.firstChild;
      const isHuge = first.length > 2 * BLOCK_CHARACTERS;
      const dropped = isHuge ? Math.min(first.length, this.#shown - MOST_CHARACTERS) : first.length;
      first.deleteData(0, dropped);
      if (!first.length) first.parentElement.remove();
      this.#shown -= dropped;
      this.onTrim();
    }
  }
}
