// First in, first out. `Array.prototype.shift` moves every item in QuickJS, so a long queue needs its own.

class Queue {
  /** @type {any[]} */
  #items = [];
  #head = 0;
  length = 0;

  get first() {
    return this.#items[this.#head];
  }

  /** @param {unknown} item */
  push(item) {
    this.#items.push(item);
    this.length++;
  }

  /** @param {unknown} item */
  unshift(item) {
    if (this.#head > 0) this.#items[--this.#head] = item;
    else this.#items.unshift(item);
    this.length++;
  }

  /** The queue must not be empty. */
  shift() {
    const item = this.#items[this.#head];
    this.#items[this.#head++] = undefined;
    if (this.#head > --this.length) {
      this.#items.splice(0, this.#head);
      this.#head = 0;
    }
    return item;
  }

  toArray() {
    return this.#items.slice(this.#head);
  }

  takeAll() {
    const items = this.toArray();
    this.#items = [];
    this.#head = this.length = 0;
    return items;
  }
}

module.exports = { Queue };
