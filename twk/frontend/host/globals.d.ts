/** The text of each module and style sheet, by path. Visible only to host/loader.js. */
declare const sources: Record<string, string>;
/** The bundle's path relative to the app's base URL. Visible only to host/streamlit.js. */
declare const BUNDLE_PATH: string;

declare var Plotly: any;
declare var twkFrontend: {
  importModule(path: string): Promise<any>;
  mountModule(root: HTMLElement, path: string, data: unknown): void;
};
declare var twkBundleLoaded: Promise<unknown> | undefined;
/** The URL against which the app's routes are resolved. Undefined outside the app. */
declare var twkBaseUrl: string | undefined;
/** The state of host/tab.js. */
declare var twkTab: any;
