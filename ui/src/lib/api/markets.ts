import { convertFileSrc } from "@tauri-apps/api/core";
import type { Installed } from "./generated/Installed";
import type { Listings } from "./generated/Listings";
import type { MarketInfo } from "./generated/MarketInfo";
import type { MarketRequest } from "./generated/MarketRequest";
import type { Review } from "./generated/Review";
import { requestFamily } from "./host";

interface Replies {
  add: MarketInfo;
  remove: null;
  manage: null;
  refresh: MarketInfo[];
  search: Listings;
  preview: Review;
  install: Installed;
  cancel: null;
}

type Fields<Name extends string> = Extract<MarketRequest, Record<Name, unknown>>[Name];

export const marketRequest = <Name extends keyof Replies>(name: Name, fields: Fields<Name>) =>
  requestFamily("market")<Replies[Name]>({ [name]: fields } as unknown as MarketRequest);

export const OFFICIAL_MARKET = "makecindy/cindy-official-plugins";

export const listingIconUrl = ({ icon }: { icon: string | null }) =>
  icon && `${convertFileSrc("", "alcove-icon")}${icon}`;
