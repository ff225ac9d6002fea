// Follows a run's socket. After a drop it asks for the next byte, so the log has no gap and no repeat.

const ENDED = 1000;
const REFUSED = 4403;
const LONGEST_PAUSE = 5000;

export class RunSocket {
  #socket;
  #retry;
  #failures = 0;
  #over = false;

  /** `onStatus` hears of "live", "offline", "ended" and "refused". */
  constructor(path, offset, { onMessage, onStatus }) {
    Object.assign(this, { path, offset, onMessage, onStatus });
    addEventListener("offline", () => this.drop());
    this.#connect();
  }

  /** Gives up on the connection and tries anew. A dead link can take minutes to close by itself. */
  drop() {
    if (this.#over) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.onStatus("offline");
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#connect(), Math.min(LONGEST_PAUSE, 250 * 2 ** this.#failures++));
  }

  #connect() {
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}${this.path}?offset=${this.offset}`);
    this.#socket.onopen = () => this.onStatus("live");
    this.#socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      this.#failures = 0;
      if (message.type === "log") this.offset = message.offset;
      this.onMessage(message);
    };
    this.#socket.onclose = ({ code }) => {
      if (code !== ENDED && code !== REFUSED) return this.drop();
      this.#over = true;
      this.onStatus(code === ENDED ? "ended" : "refused");
    };
  }
}
