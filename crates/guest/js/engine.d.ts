// What QuickJS and `loader.js` give our scripts, beyond the language.

declare global {
  function require(specifier: string): any;
  function queueMicrotask(callback: () => unknown): void;

  interface ErrorConstructor {
    captureStackTrace(target: object, above?: Function): void;
    stackTraceLimit: number;
  }
}

export {};
