package wikipedia

import (
	"strings"
	"sync"
)

// subdomains are Wikipedia's editions. Being a language code is not enough:
// "doi:" starts a link to a paper, and "CSI:" the title of an article.
const subdomains = `
ab ace ady af ak als alt am ami an ang anp ar arc ary arz as ast atj av avk awa ay az azb
ba ban bar bat-smg bbc bcl be be-tarask bew bg bh bi bjn blk bm bn bo bpy br bs btm bug bxr
ca cbk-zam cdo ce ceb ch chr chy ckb co cr crh cs csb cu cv cy
da dag de dga din diq dsb dtp dty dv dz ee el eml en eo es et eu ext
fa fat ff fi fiu-vro fj fo fon fr frp frr fur fy
ga gag gan gcr gd gl glk gn gom gor got gpe gu guc gur guw gv
ha hak haw he hi hif hr hsb ht hu hy hyw ia iba id ie ig igl ik ilo inh io is it iu ja jam jbo jv
ka kaa kab kbd kbp kcg kg kge ki kk kl km kn knc ko koi krc ks ksh ku kus kv kw ky
la lad lb lbe lez lfn lg li lij lld lmo ln lo lrc lt ltg lv
mad mai map-bms mdf mg mhr mi min mk ml mn mni mnw mos mr mrj ms mt mwl my myv mzn
na nah nap nds nds-nl ne new nia nl nn no nov nqo nr nrm nso nup nv ny oc olo om or os
pa pag pam pap pcd pcm pdc pfl pi pih pl pms pnb pnt ps pt pwn qu
rki rm rmy rn ro roa-rup roa-tara rsk ru rue rw
sa sah sat sc scn sco sd se sg sh shi shn si simple sk skr sl sm smn sn so sq sr srn ss st stq su sv sw syl szl szy
ta tay tcy tdd te tet tg th ti tig tk tl tly tn to tok tpi tr trv ts tt tum tw ty tyv
udm ug uk ur uz ve vec vep vi vls vo wa war wo wuu xal xh xmf yi yo
za zea zgh zh zh-classical zh-min-nan zh-yue zu`

var editions = sync.OnceValue(func() map[string]string {
	// Languages whose edition goes by another code.
	byCode := map[string]string{
		"be-x-old": "be-tarask", "bho": "bh", "cbk": "cbk-zam", "fil": "tl", "gsw": "als", "lzh": "zh-classical",
		"nan": "zh-min-nan", "nb": "no", "rup": "roa-rup", "sgs": "bat-smg", "vro": "fiu-vro", "yue": "zh-yue",
	}
	for code := range strings.FieldsSeq(subdomains) {
		byCode[code] = code
	}
	return byCode
})

// Edition returns the subdomain of a language's Wikipedia, or "" if it has none.
func Edition(lang string) string { return editions()[strings.ToLower(lang)] }
